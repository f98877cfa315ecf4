"""The exports whose readers are light: GHC's two reports, callgrind and massif. tests/consumers has the others."""
import collections
import json
import re
from pathlib import Path

import pytest

from harness import build, record, report, run
from harness.awkward import BYTES, KEPT, record_awkward

Row = collections.namedtuple("Row", "depth name module source number entries time alloc all_time all_alloc ticks bytes")
WORDS = r"( *)(\S+) +(\S+) +(<no location info>|\S+)"
SHARE = r" +(\d+\.\d)"


def number(text):
    return int(text.replace(",", ""))


def read_ghc(text):
    """Total ticks, tick length, total allocation, flat rows and tree rows; as strict as GHC's tools are."""
    head, flat, tree = re.fullmatch(r"(.*?)\nCOST CENTRE [^\n]*\n\n(.+?)\n\n\n +individual +inherited\n"
                                    r"COST CENTRE [^\n]*\n\n(.+)\n", text, re.DOTALL).groups()
    totals = re.fullmatch(r"\t\w{3} \w{3} [ \d]\d \d\d:\d\d \d{4} Time and Allocation Profiling Report  \(Final\)\n\n"
                          r"\t   .+\n\n\ttotal time  = +\d+\.\d\d secs   \((\d+) ticks @ (\d+) us, 1 processor\)\n"
                          r"\ttotal alloc = +([\d,]+) bytes  \(excludes profiling overheads\)\n", head).groups()
    flat_rows = [re.fullmatch(WORDS + SHARE * 2 + r" +(\d+) +(\d+)", line).groups() for line in flat.split("\n")]
    rows = []
    for line in tree.split("\n"):
        indent, *fields = re.fullmatch(WORDS + r" +(\d+) +(\d+)" + SHARE * 4 + r" +(\d+) +(\d+)", line).groups()
        rows.append(Row(len(indent), *fields[:3], *map(float, fields[3:])))
    return *map(number, totals), {row[1]: int(row[-1]) for row in flat_rows}, rows


def json_costs(profile, field):
    labels = {centre["id"]: centre["label"] for centre in profile["cost_centres"]}
    costs, nodes = collections.Counter(), [profile["profile"]]
    for node in nodes:
        costs[labels[node["id"]]] += node[field]
        nodes += node["children"]
    return costs


def annotate(profile, *arguments, inclusive="no"):
    """The first event's total, and its cost by function, as callgrind_annotate gives them."""
    profile.report("-o", "callgrind.out.1", *arguments)
    result = run("callgrind_annotate", "--auto=no", "--threshold=100", "--show-percs=no", f"--inclusive={inclusive}",
                 "callgrind.out.1")
    assert result.stderr == ""
    rows = re.findall(r"^ *([\d,]+)(?: +[\d,.]+)* +[^ :]+:(.+?)(?: \[[^ ]+\])?$", result.stdout, re.MULTILINE)
    total = re.search(r"^ *([\d,]+) .*PROGRAM TOTALS", result.stdout, re.MULTILINE)[1]
    return number(total), {name: number(cost) for cost, name in rows}


def massif_peak(profile, *arguments):
    """The heap at the peak, and each allocation site's part, as ms_print gives them."""
    profile.report("-o", "massif.out.1", *arguments)
    result = run("ms_print", "--threshold=0", "massif.out.1")
    assert result.stderr == ""
    peak = re.search(r"(\d+) \(peak\)", result.stdout)[1]
    heap, tree = re.search(rf"^ *{peak} +[\d,]+ +[\d,]+ +([\d,]+) .*?\n(.*?)(?:^-----|\Z)", result.stdout,
                           re.MULTILINE | re.DOTALL).groups()
    sites = re.findall(r"^->[\d.]+% \(([\d,]+)B\) (?:0x\w+: (.+) \([^(]+\)|in .*)$", tree, re.MULTILINE)
    assert sum(number(size) for size, _ in sites) == number(heap)
    return number(heap), {name: number(size) for size, name in sites}


def test_ghc_report_is_strict_and_adds_up():
    profile = record_awkward()
    ticks, tick_us, total_alloc, flat, rows = read_ghc(profile.report("--format=ghc", "-P", "--wrappers=keep"))
    expected = {re.sub(r"\s", "_", name).replace(";", ","): size for name, size in BYTES.items()}
    assert {row.name: row.bytes for row in rows}.items() >= expected.items()
    assert flat["spike"] == BYTES["spike"] and "recurse" not in flat
    assert sum(row.bytes for row in rows) == total_alloc == profile.folded("bytes").total
    assert sum(row.ticks for row in rows) == ticks
    assert ticks * tick_us == pytest.approx(profile.folded("time").total, abs=tick_us)
    assert len({row.number for row in rows}) == len(rows)
    assert rows[0][:3] == (0, "MAIN", "MAIN") and rows[0].all_time == rows[0].all_alloc == 100
    assert all(0 < row.depth <= above.depth + 1 for above, row in zip(rows, rows[1:]))


def test_ghc_report_obeys_metric_filters_and_recursion():
    profile = record_awkward()
    _, _, total, _, rows = read_ghc(profile.report("--format=ghc", "-P", "--metric=allocs", "--focus=recurse"))
    assert total == 50 and [row.bytes for row in rows if row.name == "recurse"] == [50]
    *_, rows = read_ghc(profile.report("--format=ghc", "-P", "--focus=recurse", "--recursion=keep"))
    assert [row.bytes for row in rows if row.name == "recurse"] == [1000] * 50


def test_json_has_true_names_and_totals():
    profile = record_awkward("two words")
    exported = json.loads(profile.report("--format=json"))
    assert exported["arguments"][1:] == ["two words"]
    assert json_costs(exported, "alloc").items() >= (BYTES | {"grows": 900_000}).items()
    assert json_costs(exported, "alloc").total() == exported["total_alloc"] == profile.folded("bytes").total
    assert json_costs(exported, "ticks").total() == exported["total_ticks"]
    assert json_costs(exported, "ticks")["spin"] == pytest.approx(profile.folded("time").own("spin") / 1000, abs=2)
    live = json_costs(json.loads(profile.report("--format=json", "--metric=live", "--ignore=worker 2")), "alloc")
    assert (live["spike"], live["worker 2"], live["f()::{lambda()#1}"]) == (0, 0, 130_000)


def test_callgrind_annotate_gives_own_costs():
    profile = record_awkward()
    total, costs = annotate(profile, "--metric=bytes")
    assert costs.items() >= BYTES.items()
    assert total == sum(costs.values()) == profile.folded("bytes").total
    assert annotate(profile)[1]["spin"] / 1000 == pytest.approx(profile.folded("time").own("spin"), abs=5)
    assert annotate(profile, "--metric=allocs", "--focus=recurse")[0] == 50


def test_callgrind_counts_a_recursion_once():
    profile = record_awkward()
    _, costs = annotate(profile, "--metric=bytes", inclusive="yes")
    assert costs["recurse"] == BYTES["recurse"]
    assert costs["main"] == profile.folded("bytes").inherited("main")


def test_callgrind_puts_costs_and_calls_on_their_source_lines():
    Path("leaf.c").write_text("#include <stdlib.h>\nvoid *leaf(void)\n{\n\treturn malloc(12345);\n}\n")
    Path("main.c").write_text("void *leaf(void);\nint main(void)\n{\n\treturn !leaf();\n}\n")
    program = build(Path("main.c").absolute(), Path("leaf.c").absolute(), "-O0")
    record(program, exact=True).report("-o", "callgrind.out.1", "--metric=bytes")
    result = run("callgrind_annotate", "callgrind.out.1", "main.c")
    assert result.stderr == ""
    assert re.search(r"12,345 .*\treturn malloc", result.stdout)
    assert re.search(r"\treturn !leaf\(\);\n12,345 .*=> .*leaf.c:leaf", result.stdout)


def test_ms_print_shows_a_peak_between_censuses():
    profile = record_awkward()
    heap, sites = massif_peak(profile, "--wrappers=keep")
    assert heap == profile.folded("peak").total
    assert sites.items() >= ({name.replace("#", "No."): size for name, size in KEPT.items()}).items()
    assert sites["spike"] == BYTES["spike"]


def test_massif_obeys_filters_and_the_threshold():
    profile = record_awkward()
    assert massif_peak(profile, "--focus=worker 2") == (150_000, {"worker 2": 150_000})
    heap, sites = massif_peak(profile, "--threshold=50%")
    assert sites == {"spike": BYTES["spike"], "": heap - BYTES["spike"]}


def test_massif_cuts_a_deep_stack_where_ms_print_can_read_it():
    Path("deep.c").write_text("#include <stdlib.h>\nvoid *deep(int n) { return n ? deep(n - 1) : malloc(70000); }\n"
                              "int main(void) { return !deep(500); }\n")
    profile = record(build(Path("deep.c").absolute(), "-O0"), exact=True)
    assert massif_peak(profile, "--focus=deep", "--wrappers=keep") == (70_000, {"deep": 70_000})


@pytest.mark.parametrize("name, start", [
    ("x.html", b"<!DOCTYPE html>"), ("x.prof", b"\t"), ("x.json", b'{"program"'), ("x.pb.gz", b"\x1f\x8b"),
    ("x.speedscope.json", b'{"$schema"'), ("x.firefox.json", b'{"meta"'), ("x.callgrind", b"# callgrind"),
    ("x.massif", b"desc:")])
def test_the_name_picks_the_format_and_an_empty_profile_is_no_fault(name, start):
    profile = record(build("awkward_names.cc", "-g0"), "x", paused=True)
    report("-o", name, "--focus=nothing_of_this_name", profile.path)
    assert Path(name).read_bytes().startswith(start)
    if name.endswith(".json"):
        assert json.loads(Path(name).read_text())
