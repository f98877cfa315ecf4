"""PROF_* settings as people type them, bad ones, and awkward paths and arguments."""
import os
import re
import shutil
from pathlib import Path

import pytest

from harness import PROF_REPORT, PROFRUN, ROOT, Profile, build, only_warning, preload_env, profrun, record, run

CONTROL_CHARACTER = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\udc80-\udcff]")


def is_exact(profile):
    """Sampling does not give each of so many stacks its one allocation."""
    return sum(cost == 1 for cost in profile.folded("allocs").stacks.values()) >= 30000


@pytest.mark.parametrize("value, exact", [("1", True), ("yes", True), ("TRUE", True), (" On ", True),
                                          ("0", False), ("No", False), ("off", False), ("", False)])
def test_switch_takes_the_usual_words(value, exact):
    profile = record(build("shapes.cc"), "stacks", 30000, exact=value)
    assert profile.process.stderr == ""
    assert is_exact(profile) == exact


@pytest.mark.parametrize("value", ["50", "50Hz", "50 hz", "0.05k", "5e1"])
def test_rate_takes_units(value):
    profile = record(build("ends_abruptly.c"), rate=value)
    assert profile.process.stderr == ""
    ticks = int(re.search(r"\((\d+) ticks", profile.report())[1])
    assert 7 <= ticks <= 13


@pytest.mark.parametrize("value", ["0.1", "100ms", "100 MS", ".1s"])
def test_interval_takes_units(value):
    profile = record(build("keeps_busy.c"), 0.3, 2, census_interval=value)
    assert profile.process.stderr == ""
    moments = [float(time) for time in re.findall(r"^BEGIN_SAMPLE (.*)", profile.report("--format=hp"), re.M)]
    assert 4 <= len(moments) <= 4 + moments[-1] / 0.1


def assert_runs_with_defaults(variable, value):
    profile = record(build("ends_abruptly.c"), "exit", status=3, env={variable: value})
    assert profile.folded("bytes").inherited("before_the_end") == 300000
    assert profile.folded("time").inherited("compute") == pytest.approx(200000, rel=0.2)
    return only_warning(profile.process)


@pytest.mark.parametrize("variable, value", [
    ("PROF_RATE", "fast"), ("PROF_RATE", "0"), ("PROF_RATE", "-5"), ("PROF_RATE", "9" * 40),
    ("PROF_CENSUS_INTERVAL", "10 parsecs"), ("PROF_EXACT", "maybe"), ("PROF_SEED", "many")])
def test_bad_value_gets_one_line_that_names_it(variable, value):
    warning = assert_runs_with_defaults(variable, value)
    assert variable in warning and value in warning


@pytest.mark.parametrize("typed, meant", [("PROF_EXCAT", "PROF_EXACT"), ("PROF_RETAINER", "PROF_RETAINERS")])
def test_misspelt_name_gets_one_line_with_the_right_one(typed, meant):
    warning = assert_runs_with_defaults(typed, "1")
    assert typed in warning and re.search(rf"{meant}\b", warning)


@pytest.mark.parametrize("value", ["two\nlines \x1b[2J", "x" * 100000], ids=["control", "long"])
def test_awkward_bad_value_still_gets_one_plain_line(value):
    assert not CONTROL_CHARACTER.search(assert_runs_with_defaults("PROF_RATE", value))


def test_bad_setting_is_reported_once_for_the_whole_run():
    only_warning(record("sh", "-c", "/bin/true; /bin/true; exec /bin/true", rate="fast").process)


AWKWARD = ["two words", "new\nline", os.fsdecode(b"caf\xe9"), "\x1b[31mred", "100%s 'quoted' $(x)"]


@pytest.mark.parametrize("through_profrun", [False, True], ids=["preload", "profrun"])
@pytest.mark.parametrize("name", AWKWARD, ids=ascii)
def test_awkward_directory_program_and_argument(name, through_profrun):
    Path(name).mkdir()
    shutil.copy(build("three_generations.c"), Path(name, name))
    if through_profrun:
        summary = run(PROFRUN, f"./{name}", name, cwd=name).stderr
    else:
        summary = run(f"./{name}", name, cwd=name, env=preload_env()).stderr
    [path] = Path(name).glob("*.prof.raw")
    assert Profile(path).folded("bytes").inherited("main", "in_child", "live", "hold") >= 200000
    printed = run(PROF_REPORT, path)
    assert not CONTROL_CHARACTER.search(summary + printed.stdout + printed.stderr)


@pytest.mark.parametrize("name", AWKWARD[:4], ids=ascii)
def test_awkward_output_name(name):
    assert record(build("three_generations.c"), output=name).folded("bytes").inherited("hold") == 700000


def test_the_librarys_manual_has_every_variable_and_function():
    manual = (ROOT / "man/libprof.7").read_text()
    options = set(re.findall(r"^  (?:-\w, )?--([\w-]+)", profrun("--help").stdout, re.M)) - {"help", "version"}
    assert set(re.findall(r"^\.It Ev PROF_(\w+)", manual, re.M)) == {name.upper().replace("-", "_") for name in options}
    functions = set(re.findall(r"^PROF_INLINE void (\w+)", (ROOT / "preload/include/prof.h").read_text(), re.M))
    assert set(re.findall(r"^\.Fn (prof_\w+)", manual, re.M)) == functions - {"prof_send"}
