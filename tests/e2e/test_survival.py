"""The profile is whole however the program ends, and can be read at any moment."""
import random
import signal
import stat
import struct
import subprocess
import time
from pathlib import Path

import pytest

from harness import (Folded, Profile, build, each_mode, max_rss, preload_env, profrun, record, report, started,
                     wait_until)

BLOCK = 1000
ENDINGS = {
    "kill": (-signal.SIGKILL, "killed"),
    "crash": (-signal.SIGSEGV, "crashed"),
    "overflow": (-signal.SIGSEGV, "crashed"),
    "abort": (-signal.SIGABRT, "crashed"),
    "exit": (3, "status 3"),
    "_exit": (3, "status 3"),
    "quick_exit": (3, "status 3"),
    "daemon": (0, "status 0"),
    "exec": (3, "status 3"),
}


def assert_whole(profile):
    assert profile.folded("time").inherited("main", "before_the_end", "compute") == pytest.approx(200000, rel=0.2)
    assert profile.folded("bytes").inherited("main", "before_the_end", "hold") == 300 * BLOCK
    assert profile.folded("live").inherited("main", "before_the_end", "hold") == 300 * BLOCK


@each_mode
@pytest.mark.parametrize("how", ENDINGS)
def test_profile_is_whole_and_says_how_the_program_ended(how, exact):
    status, words = ENDINGS[how]
    profile = record(build("ends_abruptly.c"), how, status=status, exact=exact)
    assert_whole(profile)
    assert words in profile.prose()


def test_exit_from_a_handler_that_interrupted_the_recorder():
    for _ in range(4):  # most signals land in the recorder
        profile = record(build("ends_abruptly.c"), "handler", status=signal.SIGALRM, exact=True)
        assert_whole(profile)
        assert f"status {signal.SIGALRM:d}" in profile.prose() and profile.path.stat().st_size < 1 << 20


def test_profrun_adds_the_signal_that_it_saw():
    profrun(build("ends_abruptly.c"), "crash", status=None)
    assert "SEGV" in Profile("ends_abruptly.prof.raw").prose()


def test_running_program_is_reported_as_such():
    profile = Profile("ends_abruptly.prof.raw")
    with started(build("ends_abruptly.c"), "wait", env=preload_env(), stdin=subprocess.PIPE) as process:
        process.stdout.readline()
        assert_whole(profile)
        assert "still running" in profile.prose()
        process.communicate()
    assert "still running" not in profile.prose()


def test_deleting_a_live_profile_does_no_harm():
    with started(build("keeps_busy.c"), 0.5, 16, env=preload_env(exact=True)) as process:
        wait_until(progress)
        Path("keeps_busy.prof.raw").unlink()
        process.communicate()
    assert process.returncode == 0


def progress():
    """How many allocations keeps_busy has finished."""
    counter = Path("progress").read_bytes() if Path("progress").exists() else b""
    return struct.unpack("q", counter)[0] if counter else 0


def read_soundly(metric):
    result = report("--format=folded", f"--metric={metric}", "keeps_busy.prof.raw")
    assert result.stderr == ""
    folded = Folded(result.stdout)
    assert all(cost > 0 for cost in folded.stacks.values())
    return folded


def assert_allocations_between(allocs, least, most, exact):
    assert allocs.inherited("main", "keep_busy", "choose", "hold") == allocs.inherited("hold")
    # Sampled totals reach the file with each sample, which is a thousandth of the run on average.
    slack = 0 if exact else 0.05
    assert least * (1 - slack) <= allocs.inherited("hold") <= (most + 2) * (1 + slack)


@each_mode
@pytest.mark.parametrize("seed", range(6))
def test_kill_at_a_random_moment_loses_nothing(seed, exact):
    with started(build("keeps_busy.c"), 100, 12, env=preload_env(exact=exact)) as process:
        wait_until(progress)
        time.sleep(random.Random(seed).uniform(0, 0.3))
        process.kill()
    assert_allocations_between(read_soundly("allocs"), progress(), progress(), exact)
    if exact:
        assert read_soundly("live").inherited("hold") <= 2 * 64 * BLOCK
    assert Path("keeps_busy.prof.raw").stat().st_size <= 80 << 20


@each_mode
def test_reading_at_random_moments_gives_consistent_reports(exact):
    pause = random.Random(1)
    with started(build("keeps_busy.c"), 100, 12, env=preload_env(exact=exact)):
        wait_until(progress)
        for _ in range(8):
            time.sleep(pause.uniform(0, 0.05))
            before = progress()
            allocs = read_soundly("allocs")
            assert_allocations_between(allocs, before, progress(), exact)
            read_soundly(pause.choice(["time", "live", "peak"]))


def test_file_is_private_and_holds_no_environment():
    profile = record(build("ends_abruptly.c"), env={"PASSWORD": "hunter-two"}, exact=True)
    assert stat.S_IMODE(profile.path.stat().st_mode) == 0o600
    assert b"hunter-two" not in profile.path.read_bytes()


def footprint(program, *arguments, exact):
    """The size of the profile, and the program's maximum RSS."""
    rss = max_rss(program, *arguments, env=preload_env(exact=exact, output="run.prof.raw"))
    return Path("run.prof.raw").stat().st_size, rss


@each_mode
def test_ten_times_the_duration_takes_little_more_room(exact):
    (short_file, short_rss), (long_file, long_rss) = (
        footprint(build("keeps_busy.c"), seconds, 4, exact=exact) for seconds in (0.2, 2))
    assert long_file < 4 * short_file
    assert long_rss < short_rss + (1 << 20)


@each_mode
def test_a_hundred_thousand_threads_take_little_room(exact):
    (few_file, few_rss), (many_file, many_rss) = (
        footprint(build("thread_after_thread.c"), threads, exact=exact) for threads in (10000, 100000))
    assert many_file < 4 * few_file
    assert many_rss < few_rss + (2 << 20)
    allocated = Profile("run.prof.raw").folded("bytes").inherited("main", "live_briefly", "hold")
    assert allocated == pytest.approx(100000 * BLOCK, rel=0 if exact else 0.1)
