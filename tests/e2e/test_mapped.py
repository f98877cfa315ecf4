"""--metric=mapped: the anonymous memory that a program maps for itself."""
import re

import pytest
from harness import build, each_mode, record
from text_tables import number, prose, rows

MIB = 1 << 20
AT_THE_END = {"keep_3": 3, "cut_10_to_6": 6, "grow_to_7": 7, "commit_5_keep_4": 4, "place_8": 5}


def mapped_by_function(profile):
    folded = profile.folded("mapped")
    return {stack[-2 if stack[-1] == "map" else -1]: size / MIB for stack, size in folded.stacks.items()}


@each_mode
def test_unmaps_remaps_and_protections_are_followed_to_the_page(exact):
    assert mapped_by_function(record(build("maps_memory.c"), "shapes", exact=exact)) == AT_THE_END


@pytest.mark.parametrize("library", ["libjemalloc.so.2", "libtcmalloc_minimal.so.4", "libmimalloc.so.2"])
def test_an_allocators_mappings_are_counted_as_heap_alone(library):
    profile = record(build("maps_memory.c", f"-l:{library}"), "shapes")
    assert mapped_by_function(profile) == AT_THE_END
    assert profile.folded("live").inherited("allocate_20") == 20 * MIB


def test_threads_that_get_each_others_addresses():
    assert record(build("maps_memory.c"), "threads").folded("mapped").inherited("churn") == 4 * 500 * 4096


def test_a_forked_child_counts_only_its_own():
    assert mapped_by_function(record(build("maps_memory.c"), "forks")) == {"map_2": 2, "keep_3": 3}


def test_pythons_arenas_explain_its_resident_set():
    script = "import time\nrows = [(i,) * 50 for i in range(200000)]\nwhile time.process_time() < 0.5: pass\ndel rows"
    profile = record("/usr/bin/python3", "-c", script, env={"PYTHONMALLOC": "pymalloc"})
    text = profile.report("--metric=mapped")
    split = rows(text, "RESIDENT SET")
    assert number(split["mapped by the program"][0]) == pytest.approx(200000 * 480, rel=0.1)
    assert number(split["live heap"][1]) < 5
    earlier = re.search(r"mapped earlier: see (\S+)\.", prose(text))[1]
    assert profile.folded("mapped", earlier).total == pytest.approx(200000 * 480, rel=0.1)
    assert re.search(r"^python\S*\t\d{8,}$", profile.report("--format=hp", "--metric=mapped", "--by=module"), re.M)
