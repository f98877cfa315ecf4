"""The page, as a reader sees it in Chromium."""
import json
import re
from pathlib import Path
from types import SimpleNamespace

import pytest

from harness import ROOT, build, record, run
from harness.awkward import BYTES, HELPER_THREAD, KEPT, MARK, record_awkward

HOLDS = """
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>
void *cache;
void loses(void) { for (int i = 0; i < 3; i++) cache = malloc(100000); }
void naps(void) { usleep(30000); }
int main(void)
{
    loses();
    cache = malloc(700000);
    mmap(NULL, 4096000, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    naps();
}
"""
MAPS_BRIEFLY = """
#include <prof.h>
#include <sys/mman.h>
int main(void)
{
    void *pages = mmap(NULL, 4096000, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    prof_request_census();
    munmap(pages, 4096000);
}
"""


def browse(*steps, theme="light"):
    """What page.html shows at first, and after each step of page.mjs."""
    output = run("node", Path(__file__).with_name("page.mjs"), "page.html", theme, json.dumps(steps)).stdout
    return [SimpleNamespace(**view) for view in json.loads(output)]


def boxes(view):
    return {box["text"]: SimpleNamespace(**box) for box in view.flame}


def sites(view):
    """The names in the row below the root, from the left."""
    return [box["text"] for box in view.flame if box["y"] == view.flame[1]["y"]]


def shown(size):
    return f"{size / 1e6:g} MB" if size >= 1e6 else f"{size / 1e3:g} kB"


def rgb(box):
    return tuple(bytes.fromhex(box.colour[1:]))


def test_names_stay_text_and_costs_are_true():
    record_awkward("<img src=x onerror=alert(1)>", timeline=True).report("-o", "page.html", "--wrappers=keep")
    _, view = browse(("press", "Allocated"))
    assert {row[2]: row[0] for row in view.table}.items() >= {
        name: shown(size) for name, size in (BYTES | {"grows": 900_000}).items()}.items()
    assert "<img src=x onerror=alert(1)>" in view.text and "img" not in view.tags
    assert MARK in view.flags
    assert any(HELPER_THREAD in name for name in view.strips)


def test_flame_graph_switches_zooms_and_inverts():
    record_awkward().report("-o", "page.html")
    first, by_bytes, hovered, zoomed, whole, inverted = browse(
        ("press", "Allocated"), ("hover", "spike"), ("zoom", "grows"), ("press", "Zoom out"), ("press", "Inverted"))
    assert "spin" in boxes(first) and "spike" not in boxes(first)
    assert round((boxes(by_bytes)["spike"].width + 1) / (boxes(by_bytes)["helper"].width + 1), 2) == 12.5
    assert hovered.tip[0] == "spike" and hovered.tip[2].startswith("Total 5 MB")
    assert list(boxes(zoomed)) == ["MAIN", "main", "grows"] and boxes(zoomed)["grows"].width > 1000
    assert whole.flame == by_bytes.flame
    assert boxes(inverted)["spike"].y < boxes(inverted)["main"].y


@pytest.mark.parametrize("compared", [False, True], ids=["alone", "compared"])
def test_the_inverted_graph_charges_whom_the_table_does(compared):
    program, costs = build("folds_sometimes.cc"), {"large_user": "3 MB", "wanted_malloc": "2 MB", "small_user": "1 MB"}
    base = ["--base", record(program, "more", exact=True, waits=True, output="old.prof.raw").path] if compared else []
    record(program, exact=True, waits=True).report("-o", "page.html", "--metric=bytes", *base)
    _, inverted, *hovered, waiting = browse(
        ("press", "Inverted"), *(("hover", name) for name in costs), ("press", "Waiting"))
    assert sites(inverted) == list(costs) and "naps" in sites(waiting)
    assert {row[-3]: row[-5] for row in inverted.table}.items() >= costs.items()
    for view, cost in zip(hovered, costs.values()):
        assert view.tip[2].startswith(f"Total {cost}")
    if compared:
        assert hovered[0].tip[3].startswith("Was 6 MB")


def test_search_and_the_table_work_together():
    record_awkward().report("-o", "page.html", "--metric=bytes")
    first, found, _, picked, _, by_name, reversed_ = browse(
        ("find", "RECURSE"), ("find", ""), ("row", 0), ("find", ""), ("press", "Function"), ("press", "Function"))
    assert [row[2] for row in first.table[:3]] == ["spike", "helper", "grows"]
    assert found.found.startswith("50 kB") and [row[:3] for row in found.table] == [["50 kB", "50 kB", "recurse"]]
    assert not boxes(picked)["spike"].dimmed and boxes(picked)["main"].dimmed
    names, backwards = [row[2] for row in by_name.table], [row[2] for row in reversed_.table]
    assert names == sorted(names) and backwards == sorted(backwards, reverse=True) and names[0] != backwards[0]
    assert reversed_.focused == "Function"


def test_heap_counters_and_threads_over_time():
    record_awkward(timeline=True).report("-o", "page.html", "--wrappers=keep")
    first, by_kind, zoomed = browse(("press", "kind"), ("drag", [200, 400]))
    assert set(first.breakdowns) >= {"stack", "site", "module", "type", "size", "kind", "thread", "age"}
    peak = dict(first.cards)["Peak heap"]
    assert f"peak {peak}" in first.flags and first.bands[0][1] == peak
    assert [size for name, size in first.bands if name.startswith("spike")] == ["5 MB"]
    assert float(dict(by_kind.bands)["malloc"].removesuffix(" MB")) >= (BYTES["spike"] + sum(KEPT.values())) / 1e6
    assert {"Resident set", "Bytes allocated per second", "Page faults per second"} <= set(first.counters)
    assert len(first.strips) == 2 and {"spin", "helper"} <= set(first.stripsKey)
    assert zoomed.span.startswith("--from=")


def test_waits_mappings_and_retainers_are_shown_when_recorded():
    Path("holds.c").write_text(HOLDS)
    profile = record(build(Path("holds.c").absolute(), "-O0"), waits=True, retainers=True)
    profile.report("-o", "page.html", "--wrappers=keep")
    _, waiting, lost, retained = browse(("press", "Waiting"), ("press", "Lost"), ("press", "retainer"))
    assert "naps" in boxes(waiting)
    assert lost.table[0][:3] == ["300 kB", "300 kB", "loses"]
    assert [size for name, size in retained.bands if "cache" in name] == ["700 kB"]
    profile.report("-o", "page.html", "--metric=mapped")
    mapped, = browse()
    assert "Mapped memory" in mapped.text and mapped.bands[1][0].startswith("main") and mapped.bands[1][1] == "4.1 MB"


def test_a_window_opens_whole_and_the_live_heap_says_when():
    profile = record_awkward(census_interval=0.005)
    profile.report("-o", "page.html", "--from=0.012")
    assert browse()[0].span == "drag to zoom"
    profile.report("-o", "page.html", "--to=0.03")
    [title] = [title for title, *_ in browse()[0].cards if title.startswith("Live")]
    assert re.fullmatch(r"Live at [\d.]+( .s)?", title)


def test_an_estimated_heap_is_marked():
    record(build("compiler_like.c"), 500_000, 0.01).report("-o", "page.html")
    cards = dict(browse()[0].cards)
    assert cards["Peak heap"].startswith("~") and not cards["Allocated"].startswith("~")


def test_a_counter_keeps_the_census_that_is_the_peak():
    Path("maps.c").write_text(MAPS_BRIEFLY)
    profile = record(build(Path("maps.c").absolute()), census_interval=100)
    profile.report("-o", "page.html", "--metric=mapped")
    view, = browse()
    assert view.counterPeaks[view.counters.index("Mapped by the program")] == 4096000


def test_comparison_colours_what_changed():
    old = record_awkward(output="old.prof.raw")
    new = record_awkward("more", output="new.prof.raw")
    new.report("-o", "page.html", "--metric=bytes", "--base", old.path)
    now, before = browse(("press", "Widths before"))
    assert now.table[0][:5] == ["+600 kB (+200.0%)"] * 2 + ["900 kB"] * 2 + ["grows"]
    red, _, blue = rgb(boxes(now)["grows"])
    assert red > blue + 50 and max(rgb(boxes(now)["spike"])) - min(rgb(boxes(now)["spike"])) < 20
    assert boxes(before)["grows"].width < boxes(now)["grows"].width / 2
    old.report("-o", "page.html", "--metric=bytes", "--base", new.path)
    red, _, blue = rgb(boxes(browse()[0])["grows"])
    assert blue > red + 50


def test_a_long_trunk_is_scrolled_past_in_the_dark():
    record_awkward().report("-o", "page.html", "--metric=bytes", "--focus=recurse")
    skipped, top = browse(("scroll", 0), theme="dark")
    assert top.background == "rgb(17, 20, 25)"
    assert list(boxes(skipped)) == ["recurse"] and "scroll for more above and below" in skipped.text
    assert "main" in boxes(top)


def test_without_dygraphs_the_rest_works():
    for part in "Makefile", "preload", "report", "build/plain", "build/generated":
        run("cp", "--archive", "--parents", part, Path.cwd(), cwd=ROOT)
    Path("build/plain/report/page/page.o").unlink()
    run("make", "DYGRAPHS=", "build/prof-report")
    run("build/prof-report", "-o", "page.html", record_awkward(timeline=True).path)
    view, = browse()
    assert "libjs-dygraphs" in view.text and "spin" in boxes(view) and len(view.strips) == 2
