"""Every --by, as a table, as folded bands and over time, on heaps whose true values are known."""
import re
from pathlib import Path

import pytest
import small_jobs
from harness import Profile, build, each_mode, profrun, record, report, run
from pytest import approx
from text_tables import number, outline, prose, row, rows, tables, total

MB = 1_000_000
MOMENTS = "--metric=live", "--metric=peak", "--at=1000"


def scene(name, exact, **settings):
    return record(build("heap_shapes.cc"), name, exact=exact, seed=1, **settings)


def near(value, exact):
    """Tables have three digits. A sampled band of 10 MB and a fifth of the heap is promised within 15%."""
    return approx(value, rel=0.01 if exact else 0.15)


def hp_samples(text):
    """(time, {label: bytes}) for each sample."""
    return [(float(time), {label: int(value) for label, value in map(str.split, body.splitlines())})
            for time, body in re.findall(r"BEGIN_SAMPLE (.*)\n((?:.*\t.*\n)*)END_SAMPLE", text)]


@each_mode
@pytest.mark.parametrize("name, by, bands", [
    ("types", "type", {"Circle": 30 * MB, "Square": 20 * MB}),
    ("containers", "type", {"shared Circle": 21.6 * MB, "Pixel": 20 * MB, "Link": 30 * MB}),
    ("types", "module", {"heap_shapes": 50 * MB}),
    ("types", "stack", {"make_shape/types/main": 50 * MB}),
    ("kinds", "kind", {"new": 20 * MB, "new[]": 30 * MB, "realloc": 25 * MB}),
    ("kinds", "size", {"1-2 KiB": 20 * MB, "2-4 KiB": 30 * MB, "8-16 KiB": 25 * MB}),
    ("threads", "thread", {"large": 30 * MB, "small": 10 * MB}),
    ("growth", "site", {"load_once": 20 * MB, "fill_cache": 15 * MB}),
])
def test_live_heap_by(name, by, bands, exact):
    profile = scene(name, exact)
    moments = [rows(profile.report(moment, f"--by={by}"), by.upper()) for moment in MOMENTS]
    folded = profile.folded("live", f"--by={by}").stacks
    last = hp_samples(profile.report("--format=hp", f"--by={by}"))[-1][1]
    for band, size in bands.items():
        pattern = re.compile(r"(\(\d+\))?" + "[ _]".join(map(re.escape, band.split())) + "($|[ _/])")
        for table in moments:
            found = sum(number(rest[0]) for label, rest in table.items() if pattern.match(label))
            assert found == near(size, exact), table
        assert sum(cost for label, cost in last.items() if pattern.match(label)) == near(size, exact)
        if by != "stack":
            assert sum(cost for (label,), cost in folded.items() if pattern.match(label)) == near(size, exact)


@each_mode
def test_large_objects_have_their_types_at_the_peak(exact):
    types = scene("large", exact).folded("peak", "--by=type")
    assert types.own("Sheet") == 20 * MB
    # Types are read each time the heap has grown by 1/32, and then the newest object is not constructed yet.
    assert 29 * MB - 50 * MB / 32 <= types.own("Disc") <= 30 * MB


@each_mode
def test_classes_in_a_stripped_program(exact):
    run("strip", build("heap_shapes.cc"), "-o", "bare")
    assert record("./bare", "containers", exact=exact, seed=1).folded("peak", "--by=type").own(
        "shared Circle") == near(21.6 * MB, exact)


@each_mode
def test_rust_boxes_and_vectors(exact):
    types = record(build("boxes.rs", "-O", compiler="rustc"), exact=exact, seed=1).folded("peak", "--by=type")
    assert types.own("boxes::Node") == near(16 * MB, exact) and types.own("boxes::Point") == near(32 * MB, exact)


@each_mode
def test_jemallocs_own_interface(exact):
    profile = record(build("uses_mallocx.c", "-l:libjemalloc.so.2"), exact=exact, seed=1)
    live = profile.folded("live")
    for name, size in {"plain": 20, "aligned": 30, "resized": 40, "unextended": 25, "nothing": 0}.items():
        assert live.inherited(f"keep_{name}") == near(size * MB, exact), name
    assert profile.folded("bytes").inherited("keep_nothing") == near(30 * MB, exact)
    assert profile.folded("live", "--by=kind").own("aligned") == near(30 * MB, exact)


@each_mode
def test_filters_combine_with_a_breakdown(exact):
    profile = scene("types", exact)
    assert set(rows(profile.report("--by=type", "--focus=make_shape"), "TYPE")) >= {"Circle", "Square"}
    assert "Circle" not in profile.report("--by=type", "--ignore=make_shape")


@each_mode
def test_peak_between_two_censuses(exact):
    text = scene("growth", exact).report("--metric=peak")
    flat = rows(text, "COST CENTRE")
    assert total(text, "peak heap") == approx(85 * MB, rel=0.002 if exact else 0.1)
    assert number(flat["make_spike"][2]) == near(50 * MB, exact)
    assert number(flat["load_once"][2]) == near(20 * MB, exact)


@pytest.mark.parametrize("job", [small_jobs.jq, small_jobs.sqlite3])
def test_exact_peak_is_dhats(job):
    command = job()
    summary = run("valgrind", "--tool=dhat", "--dhat-out-file=dhat.out", *command).stderr
    assert record(*command, exact=True).folded("peak").total == number(re.search(r"At t-gmax: (\S+)", summary)[1])


@each_mode
def test_one_moment_and_growth(exact):
    profile = scene("growth", exact)
    loaded = re.search(r"^MARK (.*)", profile.report("--format=hp"), re.M)[1]
    then = rows(profile.report(f"--at={loaded}"), "COST CENTRE")
    assert number(then["load_once"][2]) == near(20 * MB, exact) and "fill_cache" not in then
    ranked = rows(profile.report("--growth", "--by=site"), "SITE")
    assert next(iter(ranked)).startswith("fill_cache")
    assert number(row(ranked, "fill_cache")[4]) > 2 * number(row(ranked, "load_once")[4])
    since = rows(profile.report(f"--from={loaded}"), "STACK")
    assert number(row(since, "fill_cache")[2]) == near(15 * MB, exact)
    assert not any(name.startswith("load_once") for name in since)


def test_threads_have_the_names_that_their_creator_gives_them():
    allocs = record(build("names_its_threads.c"), exact=True).folded("allocs", "--by=thread")
    assert {stack[0] for stack in allocs.stacks} >= {f"worker-{number}" for number in range(100)}


def test_timeline_cuts_time():
    profile = scene("growth", False, timeline=True)
    loaded = re.search(r"^MARK (.*)", profile.report("--format=hp"), re.M)[1]
    text = profile.report(f"--from={loaded}")
    assert total(text, "total time") == approx(0.66, rel=0.15)
    assert "%alloc" not in text and row(rows(text, "STACK"), "fill_cache")


def test_time_is_cut_in_all_of_the_profiles_or_in_none():
    timed, untimed = (record(build("ends_abruptly.c"), timeline=timeline, output=f"{timeline}.prof.raw").path
                      for timeline in (True, False))
    assert "--timeline" in report("--metric=time", "--from=100", timed, untimed, status=1).stderr
    assert total(report("--from=100", timed, untimed).stdout, "total time") == approx(0.4, rel=0.2)
    assert "one side alone" in report("--from=1ms", "--base", untimed, timed, status=1).stderr
    assert "one side alone" in report("--from=1ms", "--base", timed, untimed, status=1).stderr


@each_mode
def test_ages_and_the_sites_worth_fixing(exact):
    text = scene("ages", exact).report("--by=age")
    ages, stacks = rows(text, "AGE"), rows(text, "STACK")
    assert number(ages["died old"][0]) == near(20 * MB, exact) and number(row(ages, "never")[0]) == near(12 * MB, exact)
    assert number(row(stacks, "make_temporaries")[1]) > 99 and number(row(stacks, "hold/live_long")[3]) > 99
    assert number(row(rows(text.split("many temporaries")[1], "SITE"), "make_temporaries")[0]) == near(40000, exact)
    assert all(sum(map(number, shares)) == approx(100, abs=0.2) for _, *shares in filter(None, stacks.values()))
    assert row(rows(text.split("small steps")[1], "SITE"), "append_bytes")


def test_retainers_and_lost_blocks():
    profile = scene("retainers", True, retainers=True)
    text = profile.report("--by=retainer")
    assert row(rows(text, "RETAINER"), "registry")[0] == "3.00 MB"
    held = [rest for path, rest in outline(tables(text, "RETAINER")[1]).items() if re.match("registry.*/enrol", path)]
    assert sum(number(rest[1]) for rest in held) == 3000
    lost = rows(profile.report("--metric=lost"), "COST CENTRE")
    assert number(lost["drop"][-1]) == approx(2000, abs=2) and "enrol" not in lost  # a register may still hold one


@each_mode
def test_live_data_is_not_called_lost_without_retainers(exact):
    profile = scene("retainers", exact)
    for view in "--all", "--metric=live", "--by=age", "--growth", "--summary":
        assert not re.search("leak|lost", profile.report(view), re.I)


def test_resident_set_points_to_mapped_memory():
    profile = scene("arena", False)
    text = profile.report("--metric=peak")
    split = {name: number(rest[0]) for name, rest in rows(text, "RESIDENT SET").items()}
    assert split["mapped by the program"] == approx(64 << 20, rel=0.02)
    assert split.pop("total") == approx(sum(split.values()), rel=0.01)
    advice = re.search(r"See (--metric=mapped \S+)\.", prose(profile.report()))[1].split()
    assert number(rows(profile.report(*advice), "COST CENTRE")["arena"][2]) == approx(64 << 20, rel=0.01)


NAPS = """#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>
#include <prof.h>
void *volatile kept;
int main(int argc, char **argv)
{
    usleep(100000);
    kept = malloc(10); /* takes the census that is due */
    kept = malloc(20000000);
    void *mapping = mmap(NULL, 1 << 20, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    prof_mark("asleep");
    usleep(600000);
    prof_mark("awake");
    if (argc > 1)
        kill(getpid(), 9);
    free(kept);
    munmap(mapping, 1 << 20);
    usleep(600000);
}
"""


@each_mode
@pytest.mark.parametrize("killed", [False, True], ids=["exits", "killed"])
def test_what_a_program_holds_while_it_sleeps_is_shown(exact, killed):
    Path("naps.c").write_text(NAPS)
    profrun(f"--exact={exact}", build(Path("naps.c").absolute()), *["kill"] * killed, status=-9 * killed)
    profile = Profile(Path("naps.prof.raw"))
    curve = profile.report("--format=hp")
    asleep, awake = map(float, re.findall(r"MARK (.*)", curve))
    assert profile.folded("live", f"--at={asleep + 0.3}").total == approx(20 * MB, abs=1000)
    assert profile.folded("mapped", f"--at={asleep + 0.3}").total == 1 << 20
    if not killed:
        assert profile.folded("live", f"--at={awake + 0.3}").total < 1000
        assert min(sum(bands.values()) for time, bands in hp_samples(curve) if awake < time < awake + 0.3) < 1000
