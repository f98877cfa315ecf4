"""What libprof.so puts into a program's namespace, and where each hook goes on to."""
import collections
import sys
from pathlib import Path

import pytest
from harness import LIBRARY, PROGRAMS, build, record, run

LISTED = {name for line in Path(__file__).with_name("library_exports.txt").read_text().splitlines()
          for name in line.partition("#")[0].split()}


def definitions(library):
    """Pairs of a name, with its version if it has one, and an address."""
    rows = [line.split() for line in run("nm", "-D", "--defined-only", library).stdout.splitlines()]
    return [(name, address) for address, kind, name in rows if kind != "A"]


def test_the_library_exports_what_is_listed_and_nothing_else():
    assert {name for name, _ in definitions(LIBRARY)} == LISTED | {f"P{name}" for name in LISTED if "MPI_" in name}


def test_no_hook_stands_in_for_two_different_versions_of_a_function():
    addresses = collections.defaultdict(set)
    for name, address in definitions(run("gcc", "-print-file-name=libc.so.6").stdout.strip()):
        addresses[name.partition("@")[0]].add(address)
    # Before glibc 2.24, quick_exit also ran the destructors of thread_local objects, against the standard.
    assert {name for name in LISTED if len(addresses[name]) > 1} == {"quick_exit"}


def test_a_probe_finds_no_function_that_the_process_lacks():
    script = "import ctypes, sys; print(*(name for name in sys.argv[1:] if hasattr(ctypes.CDLL(None), name)))"
    names = sorted(name for name, _ in definitions(LIBRARY) if "@" not in name and name != "libprof_control")
    assert record(sys.executable, "-c", script, *names).process.stdout == run(sys.executable, "-c", script,
                                                                              *names).stdout


@pytest.mark.parametrize("waits", [False, True])
@pytest.mark.parametrize("flag", ["-Wl,--hash-style=gnu", "-Wl,--hash-style=sysv", "-DINDIRECT"])
def test_a_library_preloaded_after_ours_still_gets_its_calls(flag, waits):
    other = build("interposer.c", "-shared", "-fPIC", flag)
    profile = record(build("waits.c"), "messages", waits=waits, env={"LD_PRELOAD": f"{LIBRARY} {other}"})
    assert profile.process.stderr == "4 writes\n"


@pytest.mark.parametrize("waits", [False, True])
@pytest.mark.parametrize("flag", ["-Wl,-z,lazy", "-Wl,-z,now", "-no-pie"])
@pytest.mark.parametrize("other", ["", "libjemalloc.so.2"])
def test_weak_references_find_what_they_would_without_us(other, flag, waits):
    program = build("probes_weakly.c", build("probes_weakly.c", "-shared", "-fPIC", "-DLIBRARY"), flag)
    plain = run(program, env={"LD_PRELOAD": other}).stdout
    assert plain == ("8 8 0\n" if other else "0 0 0\n") * 3
    assert record(program, waits=waits, env={"LD_PRELOAD": f"{LIBRARY} {other}"}).process.stdout == plain


def test_an_executable_with_its_own_copy_of_the_loaders_list():
    program = build("probes_weakly.c", build("probes_weakly.c", "-shared", "-fPIC", "-DLIBRARY", "-DLATE"), "-DCOPIES")
    assert "_r_debug" in run("sh", "-c", 'readelf -rW "$0" | grep COPY', program).stdout
    assert record(program).process.stdout == "0 0 0\n" * 3


def test_a_weak_reference_finds_a_lone_member_of_a_family():
    Path("lone.c").write_text("int MPI_Barrier(int group) { return group; }\n")
    run("gcc", "-shared", "-fPIC", "lone.c", "-o", "lone.so")
    program = build("probes_weakly.c", build("probes_weakly.c", "-shared", "-fPIC", "-DLIBRARY"))
    assert record(program, env={"LD_PRELOAD": f"{LIBRARY} ./lone.so"}).process.stdout.startswith("0 0 1\n")


def test_a_library_that_we_rebind_keeps_its_protection():
    def protections(process):
        return [line.split()[1] for line in process.stdout.splitlines() if line.endswith("/libprobes.so")]

    Path("quiet.c").write_text("void look_in_executable(void) {}\n")
    run("gcc", "-shared", "-fPIC", "-DLIBRARY", "-Wl,-z,relro", PROGRAMS / "probes_weakly.c", "quiet.c",
        "-o", "libprobes.so")
    plain = protections(run("cat", "/proc/self/maps", env={"LD_PRELOAD": "./libprobes.so"}))
    profile = record("cat", "/proc/self/maps", env={"LD_PRELOAD": f"{LIBRARY} ./libprobes.so"})
    assert protections(profile.process) == plain != []
