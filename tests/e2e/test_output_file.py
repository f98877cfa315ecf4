"""A run replaces a finished run's profile, and harms nothing else that it finds in that place."""
import contextlib
import os
import subprocess
from pathlib import Path

import pytest

from harness import Profile, build, only_warning, preload_env, record, run, started, wait_until

USUAL = Path("ends_abruptly.prof.raw")
ROUND = 300000  # bytes


def allocated(path):
    return Profile(path).folded("bytes").inherited("before_the_end")


def other_profiles():
    return list(Path().glob("ends_abruptly.*.prof.raw"))


def assert_recorded_elsewhere():
    record(build("ends_abruptly.c"))
    assert [allocated(path) for path in other_profiles()] == [ROUND]


def waiting_run():
    return started(build("ends_abruptly.c"), "wait", env=preload_env(), stdin=subprocess.PIPE)


def test_second_run_leaves_a_live_one_alone():
    with waiting_run() as first:
        first.stdout.readline()
        assert_recorded_elsewhere()
        first.communicate()
    assert first.returncode == 0
    assert allocated(USUAL) == 2 * ROUND


@pytest.mark.parametrize("over_an_old_one", [False, True])
def test_runs_that_start_together_each_get_a_file(over_an_old_one):
    if over_an_old_one:
        record("true", output=USUAL)
    with contextlib.ExitStack() as stack:
        runs = [stack.enter_context(waiting_run()) for _ in range(6)]
        for process in runs:
            process.stdout.readline()
        for process in runs:
            process.kill()
    assert [allocated(path) for path in [USUAL, *other_profiles()]] == [ROUND] * 6


def test_new_run_replaces_a_finished_one_with_its_children():
    earlier = record(build("three_generations.c"), output=USUAL)
    wait_until(lambda: "(Final)" in earlier.prose())  # an orphan may close its output before its profile
    record(build("ends_abruptly.c"))
    assert Profile(USUAL).folded("bytes").inherited("hold") == ROUND
    assert not list(Path(f"{USUAL}.d").glob("*"))
    assert not other_profiles()


def test_run_is_live_while_any_of_its_processes_is():
    script = f"exec 3<&0; '{build('ends_abruptly.c')}' wait <&3 &"
    with started("sh", "-c", script, env=preload_env(output=USUAL), stdin=subprocess.PIPE) as shell:
        shell.stdout.readline()
        shell.wait()
        assert_recorded_elsewhere()
        shell.communicate()
    assert allocated(USUAL) == 2 * ROUND


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_link_is_not_written_through(link):
    Path("precious").write_text("keep me")
    link("precious", USUAL)
    record(build("ends_abruptly.c"))
    assert Path("precious").read_text() == "keep me"


def test_dangling_symlink_is_not_followed():
    USUAL.symlink_to("elsewhere")
    assert_recorded_elsewhere()
    assert not Path("elsewhere").exists()


@pytest.mark.parametrize("make", [os.mkfifo, os.mkdir, lambda path: path.write_text("notes, not a profile")],
                         ids=["fifo", "directory", "text"])
def test_thing_that_is_no_profile_is_kept(make):
    make(USUAL)
    before = USUAL.stat()
    assert_recorded_elsewhere()
    assert (USUAL.stat().st_ino, USUAL.stat().st_mtime_ns) == (before.st_ino, before.st_mtime_ns)


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
def test_another_users_profile_is_kept():
    record("true", output=USUAL)
    os.chown(USUAL, 65534, 65534)
    before = USUAL.read_bytes()
    assert_recorded_elsewhere()
    assert USUAL.read_bytes() == before


def test_symlink_in_place_of_the_childrens_directory_is_not_followed():
    Path("precious").mkdir()
    Path("precious/1.prof.raw").write_text("keep me")
    record("true", output="run.prof.raw")
    Path("run.prof.raw.d").symlink_to("precious")
    run(build("three_generations.c"), env=preload_env(output="run.prof.raw"))
    assert {path.name: path.read_text() for path in Path("precious").iterdir()} == {"1.prof.raw": "keep me"}


def test_a_device_gets_no_profile_beside_it():
    profile = record(build("ends_abruptly.c"), output="/dev/null")
    assert "must be a regular file" in only_warning(profile.process)
    assert not list(Path("/dev").glob("null.*"))
