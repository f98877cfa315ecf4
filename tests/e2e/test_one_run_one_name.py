"""Forks, execs and descendants are all in the profile of the process that started them."""
import re
import subprocess
from pathlib import Path

import pytest

from harness import ROOT, Profile, build, each_mode, preload_env, profrun, record, started

BLOCK = 1000
BLOCKS = {"parent": 400, "child": 200, "grandchild": 100}


def by_generation(folded, *leaf):
    """A child's stacks begin with those of its parent's call of fork."""
    grandchild = folded.inherited("in_grandchild", *leaf)
    return {"parent": folded.inherited("in_parent", *leaf), "child": folded.inherited("in_child", *leaf) - grandchild,
            "grandchild": grandchild}


@each_mode
def test_each_generation_is_counted_once(exact):
    profile = record(build("three_generations.c"), exact=exact)
    assert by_generation(profile.folded("allocs"), "hold") == BLOCKS
    for metric in "bytes", "live", "peak":
        assert by_generation(profile.folded(metric), "hold") == {who: BLOCK * count for who, count in BLOCKS.items()}
    assert by_generation(profile.folded("time"), "compute") == pytest.approx(dict.fromkeys(BLOCKS, 200000), rel=0.2)
    assert profile.folded("time").total < 750000
    assert {path.name for path in Path().iterdir()} == {"three_generations.prof.raw", "three_generations.prof.raw.d"}


@each_mode
def test_process_selects_one_and_inherited_frees_make_nothing_negative(exact):
    profile = record(build("three_generations.c"), exact=exact)
    for who, pid in map(str.split, profile.process.stdout.splitlines()):
        for metric in "bytes", "live":
            folded = profile.folded(metric, f"--process={pid}")
            assert folded.inherited("hold") == BLOCK * BLOCKS[who]
            assert min(folded.stacks.values()) > 0
            assert folded.total < BLOCK * BLOCKS[who] + 10000  # dprintf has a buffer


def test_a_link_stands_for_the_whole_tree():
    Path("runs").mkdir()
    profrun("--exact", "--link=latest", "-o", "runs/first.prof.raw", build("three_generations.c"))
    assert by_generation(Profile("latest").folded("allocs"), "hold") == BLOCKS
    assert by_generation(Profile("latest").folded("allocs", "runs/first.prof.raw"), "hold") == BLOCKS


def test_table_of_processes_groups_those_of_one_program():
    program = build("ends_abruptly.c")
    profile = record("sh", "-c", f"for i in 1 2 3; do '{program}'; done; :")
    assert re.search(r"^\s*ends_abruptly\s+3\s", profile.report(), re.M)
    assert profile.folded("bytes", "--process=ends_abruptly").total == 3 * 300 * BLOCK
    assert profile.folded("bytes", "--process=sh").inherited("hold") == 0


def test_compiler_driver_shows_the_compiler():
    profrun("g++", "-c", ROOT / "tests/bench/workloads/compile.cc")
    profile = Profile("g++.prof.raw")
    assert "cc1plus" in profile.report()
    assert profile.folded("time", "--process=cc1plus").total > 0.7 * profile.folded("time").total > 0


@pytest.mark.parametrize("shell", ["sh", "bash"])
def test_launcher_that_ends_in_exec_shows_the_real_program(shell):
    launcher = Path("launcher")
    launcher.write_text(f"#!/bin/{shell}\ncd /\nexec '{build('ends_abruptly.c')}' \"$@\"\n")
    launcher.chmod(0o755)
    assert "ends_abruptly" in profrun("./launcher", "exit", status=3).stderr
    profile = Profile("launcher.prof.raw")
    assert profile.folded("bytes").inherited("main", "before_the_end") == 300 * BLOCK
    assert profile.folded("time").inherited("compute") == pytest.approx(200000, rel=0.2)


def test_time_before_an_exec_is_not_counted_again_after_it():
    profile = record(build("ends_abruptly.c"), "exec", status=3)
    assert profile.folded("time").total == pytest.approx(200000, rel=0.2)


def test_failed_exec_leaves_the_process_running_and_recorded():
    script = ("import os\ntry: os.execv('./missing', ['x'])\n"
              "except OSError: print(len(bytes(7654321)), flush=True)\ninput()")
    with started("/usr/bin/python3", "-c", script, env=preload_env(), stdin=subprocess.PIPE) as process:
        process.stdout.readline()
        assert "still running" in Profile("python3.prof.raw").prose()
        assert Profile("python3.prof.raw").folded("bytes").total > 7654321


def test_no_children_leaves_out_forks():
    profrun("--no-children", build("three_generations.c"))
    assert Profile("three_generations.prof.raw").folded("allocs").inherited("hold") == BLOCKS["parent"]
    assert [path.name for path in Path().iterdir()] == ["three_generations.prof.raw"]


def test_no_children_leaves_out_commands():
    profile = record("sh", "-c", f"'{build('ends_abruptly.c')}'; :", no_children=True)
    assert profile.folded("allocs").inherited("hold") == 0
    assert [path.name for path in Path().iterdir()] == ["sh.prof.raw"]
