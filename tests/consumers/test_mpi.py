"""Four ranks on this machine, under Open MPI and under MPICH."""
import re
import sys
from pathlib import Path

import pytest
from harness import PROFRUN, PROGRAMS, Folded, build, report, run
from harness.stats import calls, messages, stats

LAUNCHERS = {
    "openmpi": "mpirun.openmpi --allow-run-as-root --oversubscribe --bind-to none -H localhost:4 --mca pml ob1 "
               "--mca btl self,vader --mca oob_tcp_if_include lo --mca mpi_yield_when_idle 1 -np 4",
    "mpich": "mpiexec.mpich -launcher fork -hosts 127.0.0.1 -iface lo -genv UCX_TLS self,sm -n 4",
}
# The count, bytes and largest size over all ranks, from programs/ranks.c.
SENT = dict(Send=(2, 800, 400), Ssend=(2, 0, 0), Sendrecv=(4, 160, 40), Isend=(20, 240, 20), Startall=(12, 1200, 100),
            Allreduce=(4, 16, 4), Bcast=(1, 40, 40), Reduce=(4, 320, 80), Gather=(4, 48, 12), Scatterv=(1, 40, 40),
            Allgatherv=(4, 40, 16), Alltoall=(4, 128, 32))
RECEIVED = dict(Recv=(4, 800, 400), Sendrecv=(4, 160, 40), Wait=(4, 16, 4), Waitall=(16, 1232, 100),
                Waitany=(4, 48, 12), Waitsome=(4, 64, 16), Testall=(4, 80, 20), Allreduce=(4, 16, 4),
                Bcast=(3, 120, 40), Reduce=(1, 80, 80), Gather=(1, 48, 48), Scatterv=(4, 40, 16),
                Allgatherv=(4, 160, 40), Alltoall=(4, 128, 32))

pytestmark = pytest.mark.parametrize("mpi", LAUNCHERS)


def launch(mpi, *arguments):
    """Gives the profiles and stderr. hwloc would otherwise look for X displays."""
    process = run(*LAUNCHERS[mpi].split(), PROFRUN, *arguments, env={"HWLOC_COMPONENTS": "-gl"})
    return sorted(Path().glob("*.prof.raw")), process.stderr


def program(mpi, *flags):
    return build("ranks.c", *flags, compiler=f"mpicc.{mpi}")


def mpi_messages(direction, files):
    return {name[4:]: figures for name, figures in messages(direction, *files).items() if name.startswith("MPI_")}


def test_messages_are_counted_by_call_and_by_stack(mpi):
    files, _ = launch(mpi, "--waits", program(mpi))
    assert mpi_messages("sent", files) == SENT
    assert mpi_messages("received", files) == RECEIVED
    for direction in "sent", "received":
        folded = Folded(report("--format=folded", f"--metric={direction}", *files).stdout)
        parts = dict(blocking=960, nonblocking=240, persistent=1200, no_messages=0)
        assert {part: folded.inherited("main", part) for part in parts} == parts
    assert calls(*files)["MPI_Barrier"]["waits"] == 4
    assert Folded(report("--format=folded", "--metric=wait", *files).stdout).own("catch_up") > 0
    assert re.search(r"total, MPI +62 +3,032 +400 ", report("--format=stats", *files).stdout)


def test_buffered_and_ready_requests_and_matched_receives_are_counted(mpi):
    files, _ = launch(mpi, "--waits", program(mpi), "rarer")
    assert mpi_messages("sent", files) == {"Start": (8, 256, 36)}
    assert mpi_messages("received", files) == {"Wait": (8, 256, 36)}


def test_messages_are_counted_under_a_sanitizer(mpi):
    files, _ = launch(mpi, "--waits", "env", "ASAN_OPTIONS=detect_leaks=0", program(mpi, "-fsanitize=address"))
    assert mpi_messages("received", files) == RECEIVED


@pytest.mark.parametrize("binding", ["lazy", "now"])
def test_ranks_get_a_file_each_and_merge(mpi, binding):
    files, summary = launch(mpi, program(mpi, f"-Wl,-z,{binding}"))
    assert [file.name for file in files] == [f"ranks.rank{rank}.prof.raw" for rank in range(4)]
    assert summary.count("profrun: ") == 1 and "prof-report ranks.rank*.prof.raw" in summary
    assert calls(*files) == {}
    figures = re.search(r"^compute" + 3 * r" +~([\d.]+) ms" + " +3$", report(*files).stdout, re.MULTILINE)
    assert [float(figure) for figure in figures.groups()] == pytest.approx([100, 250, 400], abs=40)


def test_output_takes_placeholders(mpi):
    files, _ = launch(mpi, "--output=%r_%n_%h_%p.prof.raw", program(mpi))
    assert [file.name for file in files] == sorted(
        "{rank}_ranks_{host}_{pid}.prof.raw".format(**process) for process in stats(*files)["processes"])
    assert [file.name[0] for file in files] == list("0123")


def test_an_mpi_that_an_interpreter_loads_is_seen(mpi):
    script = "import ctypes, sys; sys.exit(ctypes.CDLL(sys.argv[1]).main(0, None))"
    files, _ = launch(mpi, "--waits", sys.executable, "-c", script, program(mpi, "-shared", "-fPIC"))
    assert mpi_messages("sent", files) == SENT


def test_fortran_calls_are_counted_once(mpi):
    run(f"mpif90.{mpi}", PROGRAMS / "ranks.f90", "-o", "fortran")
    files, _ = launch(mpi, "--waits", "./fortran")
    assert mpi_messages("sent", files) == {"Allreduce": (4, 48, 12)}
