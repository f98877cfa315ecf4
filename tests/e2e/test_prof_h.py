"""prof.h: regions, switches and marks, from C and from C++."""
import re
from pathlib import Path

import pytest
from harness import CLANG, CLANGXX, PROGRAMS, ROOT, build, record, run
from harness.stats import stats

BUILDS = [("gcc",), ("gcc", "-O0", "-fno-pie", "-no-pie"), ("g++",), (CLANG,)]
PHASES = ["at_first", "without_ticks", "without_either", "without_census"]


def steers(compiler="gcc", *flags):
    return build("steers.c", *flags, compiler=compiler)


def entries(profile):
    """Own and inner entries, by region."""
    rows = re.findall(r"^(\w+) +([\d,]+) +([\d,]+) +[\d.]+ +[\d.]+$", profile.report(), re.MULTILINE)
    return {name: (int(own.replace(",", "")), int(inner.replace(",", ""))) for name, own, inner in rows}


@pytest.mark.parametrize("compiler", [
    "gcc -std=c89", "gcc -std=c23", f"{CLANG} -std=c17", "g++ -xc++ -std=c++98", f"{CLANGXX} -xc++ -std=c++23"])
def test_the_header_compiles_strictly_and_needs_no_link_flag(compiler):
    Path("user.c").write_text('#include <prof.h>\nint main(void) { prof_mark("here"); return 0; }\n')
    run(*compiler.split(), "-Wall", "-Wextra", "-pedantic", "-Wconversion", "-Werror", f"-I{ROOT}/preload/include",
        "user.c", "-o", "user")
    assert "MARK" in record("./user").report("--format=hp")


@pytest.mark.parametrize("flags", [(), ("-static",)], ids=str)
def test_a_program_runs_unchanged_without_the_profiler(flags):
    process = run(build(PROGRAMS / "steers.c", *flags), "regions")
    assert (process.stdout, process.stderr, list(Path().iterdir())) == ("", "", [])


@pytest.mark.parametrize("how", BUILDS, ids=" ".join)
def test_regions_have_exact_entries_and_lie_above_what_they_call(how):
    profile = record(steers(*how), "regions", exact=True)
    assert {name: own for name, (own, _) in entries(profile).items()} == dict(
        parsing=100, token=300, request=1, reply=1, nested=300)
    assert [entries(profile)[name][1] for name in ("parsing", "token", "request")] == [300, 0, 1]
    stacks = profile.folded("bytes").stacks
    assert stacks["main", "regions", "parse_often", "parse", "parsing", "token", "hold"] == 300000
    assert stacks["main", "regions", "parse_often", "parse", "parsing", "hold"] == 200000
    assert stacks["main", "regions", "request", "hold"] == 5000
    assert stacks["main", "regions", "request", "reply", "hold"] == 3000
    assert stacks["main", "regions", "hold"] == 11000
    assert profile.folded("time").inherited("regions", "request", "compute") > 150000
    share = re.search(r"^ +parsing .* 100 +[\d.]+ +[\d.]+ +[\d.]+ +([\d.]+)$", profile.report("--format=ghc"), re.M)
    assert share[1] == f"{100 * 500000 / sum(stacks.values()):.1f}"  # libstdc++, if linked, has a block of its own


def test_a_child_forked_inside_a_region_has_regions_of_its_own():
    profile = record(steers(), "forks", exact=True)
    assert entries(profile) == dict(serving=(1, 0), parsing=(1, 3), token=(3, 0))
    assert profile.folded("bytes").stacks["main", "forks", "hold"] == 2000


@pytest.mark.parametrize("setting, timed, counted", [
    ("exact", [1, 0, 0, 1], [1, 1, 0, 1]), ("paused", [0, 0, 0, 1], [0, 1, 0, 1]),
    ("no_ticks", [0, 0, 0, 1], [1, 1, 0, 1]), ("no_census", [1, 0, 0, 1], [1, 1, 0, 1]),
])
def test_ticks_and_the_census_are_switched_separately(setting, timed, counted):
    profile = record(steers(), "switches", **{"exact": True, setting: True})
    time, allocated = profile.folded("time"), profile.folded("bytes")
    assert [time.inherited(phase) / 1e5 for phase in PHASES] == pytest.approx(timed, abs=0.4)
    assert time.total / 1e5 == pytest.approx(sum(timed), abs=0.4)
    assert [allocated.inherited(phase) / 1e5 for phase in PHASES] == counted


def test_marks_and_a_requested_census_are_shown():
    profile = record(steers(), "marks", no_census=True)
    heap, page = profile.report("--format=hp"), profile.report("--format=html")
    assert re.search(r"MARK (.*\n)+.*hold.*\t1000000\n(.*\n)*MARK ", heap) and heap.count("MARK") == 2
    assert stats(profile.path)["census"]["samples"] == 1
    assert '"loaded"' in page and 'is cut in an éé"' in page


INLINED = """#include <prof.h>
#include <stdlib.h>
#define INLINED static inline __attribute__((always_inline)) void
void *volatile kept;
INLINED take(size_t size) { kept = malloc(size); }
INLINED helper(size_t size) { take(size); }
__attribute__((noinline)) void begin(void) { prof_enter("begun"); }
INLINED step(void)
{
    prof_enter("inner");
    helper(2000);
    prof_leave();
}
int main(void)
{
    prof_enter("outer");
    helper(1000);
    step();
    prof_leave();
    begin();
    helper(4000);
    prof_leave();
}
"""


@pytest.mark.parametrize("compiler", ["gcc", CLANG])
def test_inlined_functions_lie_on_their_own_side_of_a_region(compiler):
    Path("inlined.c").write_text(INLINED)
    profile = record(build(Path("inlined.c").absolute(), compiler=compiler), exact=True)
    assert profile.folded("bytes", "--focus=take").stacks == {
        ("main", "outer", "helper", "take"): 1000, ("main", "outer", "step", "inner", "helper", "take"): 2000,
        ("main", "begun", "helper", "take"): 4000}
    assert profile.folded("bytes", "--focus=take", "--subsume=helper,step").stacks == {
        ("main", "outer", "take"): 1000, ("main", "outer", "inner", "take"): 2000, ("main", "begun", "take"): 4000}
    assert entries(profile) == dict(outer=(1, 1), inner=(1, 0), begun=(1, 0))
