"""The built-in centres, and which functions count as allocator wrappers."""
import json
import re

import pytest
from harness import build, record
from text_tables import number, row, rows


def outside_main(*arguments, flags=(), exact=True):
    plugin = build("outside_main.c", "-DPLUGIN", "-shared", "-fPIC", name="plugin.so")
    return record(build("outside_main.c", *flags), plugin, *arguments, exact=exact)


def stack_of(folded, cost):
    (stack,) = [stack for stack, own in folded.stacks.items() if own == cost]
    return tuple(frame for frame in stack if frame != "MAIN")


def test_start_up_frames_give_way_to_built_in_centres():
    folded = outside_main().folded("bytes")
    assert stack_of(folded, 1001) == ("CAF", "program_starts")
    assert stack_of(folded, 2002) == ("main",)
    assert stack_of(folded, 3003) == ("main", "thread_runs")
    assert stack_of(folded, 4004) == ("main", "dlopen", "CAF", "plugin_starts")
    assert stack_of(folded, 5005)[0] == "exit" and stack_of(folded, 5005)[-1] == "program_ends"
    assert folded.inherited("main", "dlopen", "SYSTEM") > 0


def test_each_module_has_its_own_caf():
    centres = json.loads(outside_main().report("--format=json"))["cost_centres"]
    assert {centre["module"] for centre in centres if centre["label"] == "CAF"} == {"outside_main", "plugin.so"}


def test_main_has_its_name_in_a_stripped_program():
    profile = outside_main(flags=["-s"])
    assert stack_of(profile.folded("bytes"), 2002) == ("main",)
    assert stack_of(profile.folded("bytes", "--focus=main"), 3003)[0] == "main"


def test_ticks_in_the_allocator_stay_under_their_caller():
    time = outside_main("churn", exact=False).folded("time", "--all")
    in_allocator = time.inherited("churn", re.compile("^(malloc|free|_int_.*)$"))
    assert time.inherited("churn", "GC") == in_allocator > 0.1 * time.total


def sites(profile, *arguments):
    table = rows(profile.report("--by=site", "--metric=bytes", "--all", *arguments), "SITE")
    return {re.sub(r" \(.*\)$", "", name): number(cells[0]) for name, cells in table.items()}


@pytest.mark.parametrize("flags", [[], ["-O0"], ["-static-libstdc++"]], ids=str)
def test_wrappers_are_folded_and_ordinary_functions_are_not(flags):
    found = sites(record(build("wrapped.cc", *flags), exact=True))
    assert [found[f"client<{n}>"] for n in range(4)] == [100, 200, 400, 800]
    assert (found["small_user"], found["large_user"], found["copies"]) == (30, 30000, 12)
    assert (found["make_node"], found["make_nodes"]) == (4 * 48, 10000)
    assert not [name for name in found if re.search("std::|obtain|from_system|checked_malloc|operator new", name)]


def test_unnamed_wrappers_are_folded_too():
    profile = record(build("wrapped.cc", "-s"), exact=True)
    assert {100, 200, 400, 800, 4 * 48, 10000} <= set(sites(profile).values())


def test_filters_do_not_change_what_is_a_wrapper():
    profile = record(build("wrapped.cc"), exact=True)
    assert sites(profile, "--focus=client<2>") == {"client<2>": 400, "make_node": 48}


def test_new_is_known_where_it_is_linked_in():
    profile = record(build("wrapped.cc", "-static-libstdc++"), exact=True)
    kinds = rows(profile.report("--by=kind", "--metric=bytes", "--focus=fills_containers"), "KIND")
    assert number(row(kinds, "new")[0]) == 2500 * 4 + 10 * 40
    assert not [name for name in profile.folded("bytes").names if name.startswith("operator new")]


def test_folding_stops_at_the_start_of_a_thread():
    (name,) = [name for name, size in sites(record(build("wrapped.cc", "-g0"), exact=True)).items()
               if size == pytest.approx(77777, abs=50)]
    assert "_M_run" in name
