"""Short of disk or under a tight limit, the program runs on, one line says why, and the totals stay right."""
import shlex
from pathlib import Path

import pytest

from harness import Profile, build, each_mode, only_warning, preload_env, run, with_settings

STACKS = 100000
BYTES = STACKS * 16


def many_stacks(**settings):
    """A command whose profile takes megabytes."""
    return with_settings(preload_env(**settings), build("shapes.cc"), "stacks", STACKS)


def run_on_tmpfs(mount_options, command, before=":"):
    """Runs in a small file system that no other process sees, and copies out what was written there."""
    if run("unshare", "--map-root-user", "--mount", "true", status=None).returncode:
        pytest.skip("needs user namespaces")
    Path("disk").mkdir()
    script = (f"mount -t tmpfs -o {mount_options} tmpfs disk && cd disk && {{ {before}; }} && "
              f"{shlex.join(map(str, command))} && cp -a . ..")
    return run("unshare", "--map-root-user", "--mount", "sh", "-c", script)


def assert_totals_survived(profile):
    allocated = profile.folded("bytes")
    assert BYTES <= allocated.total < BYTES + 100000  # the C++ runtime has a block of its own
    assert allocated.inherited("main") == pytest.approx(BYTES, rel=0.01)
    assert "could not grow" in profile.prose()


def test_disk_that_fills_up_moves_costs_to_callers():
    assert "space" in only_warning(run_on_tmpfs("size=512k", many_stacks(exact=True)))
    assert_totals_survived(Profile("shapes.prof.raw"))


def test_file_size_limit_moves_costs_to_callers():
    assert "too large" in only_warning(run("prlimit", "--fsize=500000", *many_stacks(exact=True)))
    assert_totals_survived(Profile("shapes.prof.raw"))


@each_mode
def test_disk_that_is_full_from_the_start(exact):
    process = run_on_tmpfs("size=64k", many_stacks(exact=exact), before="head -c 64k /dev/zero >filler")
    assert "space" in only_warning(process)


@each_mode
def test_read_only_directory(exact):
    warning = only_warning(run_on_tmpfs("ro", many_stacks(exact=exact)))
    assert "shapes.prof.raw" in warning and "read-only" in warning.lower()


def test_directory_that_does_not_exist():
    assert "nowhere/x.prof.raw" in only_warning(run(*many_stacks(output="nowhere/x.prof.raw")))


def test_a_tree_of_processes_warns_once():
    only_warning(run("sh", "-c", "/bin/true; /bin/true; (:)", env=preload_env(output="nowhere/x.prof.raw")))


@pytest.mark.parametrize("size", [0, 100, 4096, 10000])
def test_file_size_limit_too_small_for_any_stack(size):
    only_warning(run("prlimit", f"--fsize={size}", *many_stacks(exact=True)))


@pytest.mark.parametrize("limit", ["--nofile=4", "--as=30000000", "--data=8000000", "--stack=65536", "--memlock=0"])
def test_small_program_is_recorded_under_a_tight_limit(limit):
    process = run("prlimit", limit, *with_settings(preload_env(), build("ends_abruptly.c")))
    assert process.stderr == ""
    profile = Profile("ends_abruptly.prof.raw")
    assert profile.folded("bytes").inherited("main", "before_the_end", "hold") == 300000
    assert profile.folded("time").inherited("main", "before_the_end", "compute") > 100000


def test_running_out_of_memory_keeps_the_totals():
    """The limit leaves room for the program's blocks, but not for a table of them all."""
    blocks = 2000000
    run("prlimit", "--as=90000000", *with_settings(preload_env(exact=True), build("shapes.cc"), "blocks", blocks))
    assert Profile("shapes.prof.raw").folded("bytes").inherited("main") == pytest.approx(24 * blocks, rel=0.001)


def test_without_timers_allocation_is_recorded_and_the_report_says_why_time_is_not():
    only_warning(run("prlimit", "--sigpending=0", *with_settings(preload_env(), build("ends_abruptly.c"))))
    profile = Profile("ends_abruptly.prof.raw")
    assert profile.folded("bytes").inherited("before_the_end") == 300000
    assert "timer" in profile.prose()


def test_quiet_silences_the_warning():
    assert run(*many_stacks(output="nowhere/x.prof.raw", quiet=True)).stderr == ""
