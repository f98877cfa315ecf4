"""The text report and its views, on a program whose costs are known."""
import fcntl
import json
import os
import pty
import re
import shlex
import shutil
import struct
import termios
from pathlib import Path

import pytest
from harness import PROF_REPORT, PROGRAMS, build, record, report, run, started
from pytest import approx
from text_tables import cells, number, outline, prose, row, rows, tables, total

BYTES = {"parse": 4_000_000, "descend": 700_000, "intern": 400_000, "hold": 100_000}
ALL_BYTES = sum(BYTES.values())


def compile_once(tokens=1000, seconds=0.02, **settings):
    return record(build("compiler_like.c"), tokens, seconds, **{"exact": True} | settings)


def line_of(text):
    lines = (PROGRAMS / "compiler_like.c").read_text().splitlines()
    return next(place for place, line in enumerate(lines, 1) if text in line)


def test_report_has_totals_and_a_flat_table_without_wrappers():
    text = compile_once(seconds=0.6).report("-P", "--width=0")
    flat = rows(text, "COST CENTRE")
    assert "Time and Allocation Profiling Report  (Final)" in text and "exited with status 0" in text
    assert total(text, "total time") == approx(0.6, rel=0.1)
    assert total(text, "total alloc") == approx(ALL_BYTES, abs=5000)
    assert total(text, "peak heap") == approx(700_000, abs=5000)
    assert {name: number(flat[name][6]) for name in BYTES} == BYTES
    assert flat["parse"][:2] == ["compiler_like", f"compiler_like.c:{line_of('void parse')}"]
    assert flat["parse"][4] == "2,000" and number(flat["compute"][2]) > 80
    assert "xmalloc" not in flat and "--wrappers): xmalloc." in prose(text)
    assert "Time is sampled" in text and "figures are exact" in text and "leak" not in text


def test_the_heading_has_a_round_period_and_marks_an_estimated_heap():
    exact, sampled = compile_once(seconds=0.1).report(), compile_once(tokens=500_000, exact=False).report()
    assert re.search(r"ticks @ [1-9]\d?00+ us", exact)
    assert not re.search(r"heap += +~", exact) and len(re.findall(r"heap += +~", sampled)) == 2


def test_a_large_profile_is_read_without_a_warning():
    profile = record("/usr/bin/python3", "-c", "import ast, inspect; ast.parse(inspect.getsource(inspect))", exact=True,
                     env={"PYTHONMALLOC": "malloc"})
    assert profile.path.stat().st_size > 8 << 20
    assert "arning" not in profile.prose()


def test_a_wrapper_in_the_tree_does_not_claim_to_allocate_nothing():
    text = record(build("containers.cc"), exact=True).report("--threshold=5", "--width=0")
    tree = outline(tables(text, "COST CENTRE")[1])
    assert tree["MAIN/main/fill/std::map::operator[]"][3::2] == ["^", "^"] and "(^ marks" in text
    assert number(tree["MAIN/main/fill"][3]) > 90


def test_callers_of_library_code_reach_the_programs_own():
    text = record(build("wrapped.cc"), exact=True).report("--callers", "--metric=allocs", "--wrappers=keep", "--top=10")
    assert re.search(r"^ +\.\.\. fills_containers ", text, re.M)


def test_the_summary_agrees_with_the_report_on_inlined_functions():
    profile = record(build("containers.cc"), exact=True)
    assert re.search(r"alloc: (9\d|100)% fill\b", profile.report("--summary"))


def test_the_report_says_how_to_name_a_stripped_program():
    stripped = record(build("compiler_like.c", "-s"), 1000, 0.02)
    assert "compiler_like is stripped: build it with -g" in stripped.prose()
    assert "compiler_like is stripped" not in compile_once().prose()


def test_wrappers_can_be_kept():
    text = compile_once().report("--wrappers=keep", "--metric=bytes", "-P")
    assert number(rows(text, "COST CENTRE")["xmalloc"][2]) == ALL_BYTES - BYTES["hold"]


def test_tree_folds_recursion_and_counts_entries():
    profile = compile_once()
    tree = outline(tables(profile.report("--metric=bytes", "-P"), "COST CENTRE")[1])
    assert [number(cell) for cell in tree["MAIN/main/parse"][2:5:2]] == [4_000_000, 4_300_000]
    assert [path for path in tree if path.endswith("descend")] == [p for p in tree if p.count("descend") == 1]
    kept = profile.report("--metric=bytes", "--recursion=keep")
    assert len(re.findall(r"^ +descend ", kept, re.M)) == 11
    regions = rows(kept, "REGION")
    assert regions["back end"][:2] == ["1", "7"] and regions["one pass"][:2] == ["7", "0"]


def test_all_shows_the_built_in_centres():
    text = compile_once(tokens=300_000).report("--all")
    assert {"MAIN", "GC", "SYSTEM", "OVERHEAD_of"} <= set(rows(text, "COST CENTRE"))
    assert rows(text, "COST CENTRE", 1)["MAIN"][-2:] == ["100.0", "100.0"]


def test_top_and_threshold():
    profile = compile_once()
    assert list(rows(profile.report("--metric=bytes", "--top=2"), "COST CENTRE")) == ["parse", "descend"]
    assert list(rows(profile.report("--metric=bytes", "--threshold=5"), "COST CENTRE")) == list(BYTES)[:3]
    assert len(tables(profile.report("--metric=bytes", "--recursion=keep", "--top=10"), "COST CENTRE")[1]) <= 10


@pytest.mark.parametrize("function", ["malloc", "operator new"])
def test_asking_who_calls_the_allocator_gives_advice_and_not_zeros(function):
    assert "--callers alone" in report(f"--callers={function}", compile_once().path, status=1).stderr


def test_callers():
    profile = compile_once()
    tree = outline(tables(profile.report("--callers", "--metric=bytes"), "COST CENTRE")[0])
    assert tree["intern"][2] == "400 kB" and tree["intern/parse"][2] == "300 kB"
    tree = outline(tables(profile.report("--callers=parse", "--metric=bytes"), "COST CENTRE")[0])
    assert tree["parse"][2] == tree["parse/main"][2] == "4.30 MB" and "intern" not in tree


def test_totals_by_line_and_by_module():
    profile = compile_once()
    lines = rows(profile.report("--lines", "--metric=bytes"), "LINE")
    assert lines[f"compiler_like.c:{line_of('the token')}"][:3] == ["parse", "compiler_like", "3.00 MB"]
    assert rows(profile.report("--by=module", "--metric=bytes"), "MODULE")["compiler_like"][0] == "5.20 MB"


def test_annotated_source():
    text = compile_once().report("--annotate=parse", "--metric=bytes")

    def costs(source):
        return cells(next(line for line in text.splitlines() if source in line))

    assert costs("the token")[0] == "3.00 MB" and costs("its position")[0] == "1.00 MB"
    assert costs("intern(3000)")[:3:2] == ["0 B", "300 kB"]
    assert costs("void parse")[0] == str(line_of("void parse"))


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"], ids=repr)
def test_annotated_source_with_any_line_ending(ending):
    source = Path("ends.c").absolute()
    source.write_bytes(ending.join(["#include <stdlib.h>", "void *volatile kept;", "", "int main(void)", "{",
                                    "kept = malloc(5000);", "}"]).encode())
    text = record(build(source), exact=True).report("--annotate=main", "--metric=bytes")
    assert re.search(r"5.00 kB .* 6  kept = malloc\(5000\);\n +7  }\n", text)


@pytest.mark.parametrize("exact", [False, True])
def test_every_view_marks_the_heap_when_it_is_an_estimate(exact):
    """The one thread has all the samples, and so no sampling error, but its heap is no surer than the total."""
    first, second = (compile_once(tokens=500_000, exact=exact, output=f"{name}.prof.raw") for name in "ab")
    by_thread = row(rows(first.report("--metric=peak", "--by=thread"), "THREAD"), "compiler_like")
    with_context = row(rows(first.report("--by=thread", "--width=0"), "THREAD"), "compiler_like")
    merged = first.report("--metric=peak", second.path)
    stats = first.report("--format=stats")
    figures = [by_thread[0], with_context[-1],
               rows(first.report("--metric=peak", "--by=module"), "MODULE")["compiler_like"][0],
               rows(merged, "PROGRAM")["compiler_like"][4],
               *rows(merged, "COST CENTRE", 1)["MAIN"][:3],
               *rows(first.report("--base", second.path), "TOTAL")["peak"][:2],
               re.search(r"peak heap (\S+)", first.report("--summary"))[1]]
    assert [figure.startswith("~") for figure in figures] == [not exact] * 10, figures
    assert ("residency and slop are estimates" in stats) != exact
    assert re.search(r"^ +[\d,]+ bytes maximum residency", stats, re.MULTILINE)
    assert "~" not in rows(first.report("--base", second.path), "TOTAL")["bytes"][0]


def test_a_total_is_an_estimate_once_a_filter_has_divided_it():
    profile = compile_once(tokens=500_000, exact=False)
    assert not re.search(r"total alloc = +~", profile.report())
    assert re.search(r"total alloc = +~", profile.report("--ignore=parse"))


def test_annotated_source_that_has_moved():
    Path("old").mkdir()
    shutil.copy(PROGRAMS / "compiler_like.c", "old")
    profile = record(build(Path("old/compiler_like.c").absolute()), 1000, 0.01)
    Path("old").rename("new")
    assert "give --source-dir" in profile.report("--annotate=parse")
    assert "the token" in profile.report("--annotate=parse", "--source-dir=new")


def test_estimates_are_marked_and_their_error_holds():
    text = compile_once(tokens=500_000, exact=False, seed=1).report("--metric=bytes", "-P", "--lines", "--width=0")
    estimate, _, error = row(rows(text, "LINE"), f"compiler_like.c:{line_of('the token')}")[2:5]
    assert estimate.startswith("~") and "Allocation is sampled" in text
    assert number(estimate) == approx(1.5e9, abs=2 * number(error))  # four standard deviations
    assert 0 < number(error) < 0.1 * 1.5e9


def test_comparison_shows_real_changes_alone():
    old, new = compile_once(output="old.prof.raw"), compile_once(tokens=1500)
    text = new.report("--base", old.path)
    assert rows(text, "TOTAL")["bytes"][2] == "+2.00 MB"
    assert rows(text.split("Changes in bytes allocated")[1], "COST CENTRE") == {
        "parse": ["compiler_like", "4.00 MB", "6.00 MB", "+2.00 MB", "+50.0%"]}
    assert "main;parse;xmalloc 4000000 6000000\n" in new.report("--base", old.path, "-ffolded", "-mbytes")


@pytest.mark.parametrize("condition, holds", [("bytes>+10%", True), ("bytes>+50%", False), ("parse:allocs>+999", True),
                                              ("emit:bytes>+0", False), ("peak > 600kB", True), ("peak>1MiB", False)])
def test_fail_if(condition, holds):
    old, new = compile_once(output="old.prof.raw"), compile_once(tokens=1500)
    result = report("--base", old.path, "--fail-if", condition, "--fail-if=time>1h", new.path, status=3 * holds)
    assert (f"'{condition}' holds" in result.stderr) == holds and "TOTAL" in result.stdout


def test_merged_runs_show_their_spread():
    paths = [compile_once(tokens=tokens, output=f"{tokens}.prof.raw").path for tokens in (1000, 3000, 2000)]
    spread = rows(report("--metric=bytes", *paths).stdout, "COST CENTRE", 1)
    assert spread["parse"] == ["4.30 MB", "8.30 MB", "12.3 MB", "1"]


def test_processes_are_grouped_by_program():
    program = shlex.quote(str(build("compiler_like.c")))
    text = record("sh", "-c", f"{program} 1000 0.01; {program} 1000 0.01; /bin/false; :", exact=True).report()
    programs = rows(text, "PROGRAM")
    assert programs["compiler_like"][0] == "2" and programs["compiler_like"][2] == "10.4 MB"
    assert programs["false"][-1] == "exited with status 1"


@pytest.mark.parametrize("columns", [60, 80, 132])
def test_report_fits_the_terminal(columns):
    profile = record("/usr/bin/python3", "-c", "import json, argparse, decimal; " * 20, env={"PYTHONMALLOC": "malloc"})
    master, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
    with started(PROF_REPORT, profile.path, stdout=terminal), open(master, "rb", buffering=0) as screen:
        os.close(terminal)
        shown = b""
        with pytest.raises(OSError):  # the terminal hangs up
            while True:
                shown += screen.read(4096)
    lines = shown.decode().expandtabs().splitlines()
    assert 20 < len(lines) < 110 and max(map(len, lines)) <= columns


@pytest.mark.parametrize("view", ["--all", "--by=thread", "--format=stats", "--summary", "-P"])
def test_control_characters_never_reach_the_terminal(view):
    shutil.copy(build("heap_shapes.cc"), "a\033]0;b\n")
    profile = record("./a\033]0;b\n", "\033[31m\udcff", "threads")
    assert not re.search(r"[^\t\n -~]", profile.report(view))


def test_summary_ends_with_a_command_that_works():
    profile = compile_once(seconds=0.2, output="it's here.prof.raw")
    lines = profile.report("--summary").splitlines()
    assert len(lines) == 5 and "5.20 MB in 6,10" in lines[1] and "compute" in lines[2] and "77% parse" in lines[3]
    assert run("sh", "-c", lines[4].split("more:")[1]).stdout == profile.report()


def test_stats_add_up_and_agree_with_their_json_form():
    profile = compile_once(seconds=0.3)
    text, stats = profile.report("--format=stats"), json.loads(profile.report("--format=stats-json"))
    heap, time = stats["heap"], stats["time"]
    assert heap["bytes"] == approx(ALL_BYTES, abs=5000) == sum(heap["ages"].values())
    assert heap["bytes"] - heap["freed_bytes"] == heap["live"]
    assert f"{heap['bytes']:16,} bytes allocated in the heap" in text
    assert f"{heap['max_residency']:16,} bytes maximum residency" in text
    seconds = {name: float(cpu) for name, cpu in re.findall(r"^  (\w+) +time +([\d.]+)s", text, re.M)}
    assert seconds.pop("Total") == approx(sum(seconds.values()), abs=0.004)
    assert seconds == approx({name: phase["cpu_ns"] / 1e9 for name, phase in time["phases"].items()}, abs=0.001)
    assert time["cpu_ns"] == approx(time["user_ns"] + time["system_ns"], rel=0.01)
    assert seconds["MUT"] == approx(0.3, rel=0.1) and time["productivity"] > 0.8


def test_stats_of_threads():
    text = record(build("heap_shapes.cc"), "threads").report("--format=stats")
    assert "THREADS: 3 created" in text
    count, cpu, allocated, _ = rows(text, "Thread")["large"]
    assert (count, allocated) == ("1", "30.0 MB") and 0.299 < number(cpu) < 0.45  # with 30 MB of page faults


def test_waits_and_messages():
    profile = record(build("heap_shapes.cc"), "talk", waits=True)
    text = profile.report("--format=stats")
    assert number(rows(text, "Blocked in")["usleep"][2]) >= 0.2
    assert rows(text, "Sent by")["total"][:4] == rows(text, "Received by")["read"][:4] == ["50", "5,000", "100", "100"]
    assert profile.folded("wait").inherited("talk") >= 200_000
    assert rows(profile.report("--metric=sent"), "COST CENTRE")["talk"][2:] == ["5.00 kB", "100.0", "50"]
