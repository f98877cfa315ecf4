"""--retainers: who holds each block at exit, and which blocks are lost."""
import re
import shutil

import pytest
from harness import build, max_rss, only_warning, preload_env, record, run
from hazards.catalog import BY_NAME

LOST = {"lose_list": 3000, "lose_cycle": 500, "lose_children": 5000, "lose_behind_stale_pointers": 12000,
        "lose_in_thread": 7000, "lose_last": 100008}


def scene(*arguments, libraries=(), status=0):
    return record(build("holds_and_loses.c", *libraries), *arguments, retainers=True, status=status)


def held(profile):
    """Bytes by root."""
    return {root: size for (root,), size in profile.folded("live", "--by=retainer").stacks.items()}


def lost_by_memcheck(*command, **options):
    summary = run("valgrind", "--leak-check=summary", "--undef-value-errors=no", *command, **options).stderr
    return sum(int(size.replace(",", "")) for size in re.findall(r"(?:definitely|indirectly) lost: (\S+)", summary))


def test_lost_blocks_are_found_to_the_byte_as_memcheck_finds_them():
    lost = scene("loses").folded("lost")
    assert {name: lost.inherited(name) for name in LOST} == LOST
    assert lost.total == lost_by_memcheck(build("holds_and_loses.c"), "loses")


@pytest.mark.parametrize("library", ["libjemalloc.so.2", "libtcmalloc_minimal.so.4", "libmimalloc.so.2"])
def test_lost_blocks_of_other_allocators(library):
    lost = scene("loses", libraries=[f"-l:{library}"]).folded("lost")
    assert {name: lost.inherited(name) for name in LOST} == LOST


def test_each_kind_of_root_is_named():
    profile = scene("holds", build("keeps_per_thread.c", "-shared", "-fPIC"))
    assert profile.folded("lost").total == 0
    assert held(profile).items() >= {
        "by_start": 1000, "by_middle": 2000, "by_slack": 1000, "by_guarded": 13000,
        "by_thread of thread holds_and_loses": 3000, "in_plugin of thread holds_and_loses": 11000,
        "thread-local data of thread holds_and_loses": 4000, "stack of thread holds_and_loses": 8000,
        "by_thread of thread waiter": 10000, "stack of thread waiter": 9000,
        "mapped memory": 5000, "memory mapped by map_arena": 6000, "arguments and environment": 7000}.items()


def test_threads_that_run_or_sleep_through_it_lose_nothing_and_notice_nothing():
    for _ in range(10):
        profile = scene("busy")
        lost = profile.folded("lost")
        assert lost.total == lost.inherited("lose_list") > 0 and profile.process.stderr == ""


@pytest.mark.parametrize("way", ["_exit", "thread", "coroutine"])
def test_ways_of_leaving(way):
    profile = scene("leaves", way)
    assert profile.folded("lost").total == 3000
    assert sum(size for root, size in held(profile).items() if root.startswith("stack of")) >= 8000


def test_a_block_of_over_4_gib():
    size = (1 << 32) + 8000
    if run(build("holds_and_loses.c"), "huge", size, status=None).returncode == 77:
        pytest.skip("the machine cannot promise that much memory")
    assert held(scene("huge", size))["by_middle"] == size + 1000


def test_an_exit_inside_libc():
    roots = held(scene("leaves", "error"))
    assert roots["by_start"] == 1000 and roots["stack of thread holds_and_loses"] >= 8000


def test_a_block_of_the_parent_keeps_one_of_the_child():
    roots = held(scene("forks"))
    assert roots["memory inherited at fork"] == 2000 and roots["(lost)"] == 3000


def test_long_chains_and_large_tables_leave_a_small_profile():
    profile = scene("large", "500000")
    roots = held(profile)
    assert roots["table"] == 2000000 and roots["after_table"] == 3000
    assert sum(roots.values()) == profile.folded("live").total and "(lost)" not in roots
    assert profile.path.stat().st_size < 2 << 20


def test_paths_do_not_multiply_without_end():
    profile = scene("tangles", "1000000")
    assert held(profile) == {"by_chain": 24000000}
    assert profile.path.stat().st_size < 16 << 20


def test_a_table_is_one_root_in_a_stripped_program():
    run("strip", build("holds_and_loses.c"), "-o", "bare")
    roots = held(record("./bare", "large", "1000", retainers=True))
    assert [size for root, size in roots.items() if root.startswith("table at bare+")] == [2000000]
    assert len(roots) == 3


@pytest.mark.parametrize("command", [["perl", "-e", "my %rows = map { $_ => [1..5] } 1..1000"],
                                     ["ld", "-r", "lose.o", "-o", "linked.o"]], ids=["perl", "ld"])
def test_real_programs_lose_what_memcheck_says(command):
    shutil.copy(build("holds_and_loses.c", "-c"), "lose.o")
    env = {"PERL_HASH_SEED": 1}
    assert record(*command, retainers=True, env=env).folded("lost").total == lost_by_memcheck(*command, env=env) > 0


def test_marking_is_not_taken_out_of_the_programs_time():
    profile = scene("large", "2000000", "0.3")
    assert profile.folded("time").inherited("compute") == pytest.approx(0.3e6, rel=0.1)


def test_a_program_that_leaves_no_memory_is_told_so():
    profile = record(BY_NAME["fills_address_space"].install(), retainers=True)
    assert "cannot find retainers: out of memory" in only_warning(profile.process)


def test_the_search_needs_about_20_bytes_a_block():
    blocks = 2_000_000
    plain, searched = (max_rss(build("shapes.cc"), "blocks", blocks, env=preload_env(exact=True, retainers=retainers))
                       for retainers in (False, True))
    assert 8 < (searched - plain) / blocks < 24
