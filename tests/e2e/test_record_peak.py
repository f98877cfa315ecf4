"""The heap's high-water mark, exact and by default."""
import os

import pytest

import small_jobs
from harness import LIBRARY, Profile, build, each_mode, record

SHAPES = ["tiny", "tiny-among-large", "small-spike", "mixed-spike", "sawtooth", "among-temporaries", "large", "aligned",
          "cache-aligned", "aligned-among-temporaries", "pages-among-temporaries", "shrunk"]
each_shape = pytest.mark.parametrize("shape", SHAPES)


def near(peak):
    return pytest.approx(peak, rel=0.1, abs=64 << 10)


@each_shape
def test_exact_peak_is_right_to_the_byte(shape):
    profile = record(build("known_peak.c"), shape, 1, exact=True)
    peak = profile.folded("peak")
    assert peak.total == peak.inherited("main", "play") == int(profile.process.stdout)


@each_shape
def test_exact_peak_of_several_threads(shape):
    profile = record(build("known_peak.c"), shape, 3, exact=True)
    assert profile.folded("peak").total == near(int(profile.process.stdout))


@each_shape
@pytest.mark.parametrize("threads", [1, 3])
def test_default_peak_is_within_a_tenth_or_64_kib(shape, threads):
    for seed in range(1, 9):
        profile = record(build("known_peak.c"), shape, threads, seed=seed)
        peak = profile.folded("peak")
        assert peak.total == near(int(profile.process.stdout)), seed
        assert peak.inherited("fill") == near(peak.total), seed


@each_mode
def test_many_threads_do_not_hide_a_small_heap(exact):
    profile = record(build("known_peak.c"), "little-each", 64, exact=exact, seed=1)
    assert profile.folded("peak").total == near(int(profile.process.stdout))


@each_mode
@pytest.mark.parametrize("threads, blocks", [(16, 100), (64, 100), (64, 30)])
def test_threads_that_churn_and_then_wait_do_not_hide_what_they_hold(threads, blocks, exact):
    for seed in range(1, 5):
        profile = record(build("crowd.c"), threads, blocks, exact=exact, seed=seed)
        assert profile.folded("peak").total == near(int(profile.process.stdout)), seed


@each_mode
def test_threads_that_each_take_a_buffer_at_once(exact):
    for seed in range(1, 9):
        profile = record(build("known_peak.c"), "buffers", 16, exact=exact, seed=seed)
        assert profile.folded("peak").total == near(int(profile.process.stdout)), seed


def test_frees_that_waiting_threads_have_not_reported_make_no_peak():
    exact = record(build("churns_in_turn.c"), exact=True)
    assert exact.folded("peak").total == near(int(exact.process.stdout))
    assert exact.folded("peak").total > int(exact.process.stdout) / 2
    for seed in range(1, 5):
        assert record(build("churns_in_turn.c"), seed=seed).folded("peak").total == near(exact.folded("peak").total)


@each_mode
@pytest.mark.parametrize("cores", [[], ["taskset", "-c", min(os.sched_getaffinity(0))]])
def test_a_block_that_is_being_reported_counts_once(cores, exact):
    profile = record(*cores, build("one_large_block.c"), exact=exact)
    assert profile.folded("peak").total == near(int(profile.process.stdout))


@each_shape
def test_default_peak_with_an_allocator_that_has_size_classes(shape):
    env = {"LD_PRELOAD": f"{LIBRARY} libjemalloc.so.2"}
    exact = record(build("known_peak.c"), shape, 1, exact=True, env=env).folded("peak").total
    for seed in range(1, 5):
        assert record(build("known_peak.c"), shape, 1, seed=seed, env=env).folded("peak").total == near(exact), seed


@pytest.mark.parametrize("job", [small_jobs.jq, small_jobs.sqlite3, small_jobs.python])
def test_default_peak_of_a_real_program(job):
    command = job(5)
    exact = record(*command, exact=True, env=small_jobs.ENVIRONMENT).folded("peak").total
    for seed in range(1, 5):
        assert record(*command, seed=seed, env=small_jobs.ENVIRONMENT).folded("peak").total == near(exact), seed


@pytest.mark.parametrize("blocks", [2000, 200000])
@pytest.mark.parametrize("generations", [1, 2])
@pytest.mark.parametrize("allocator", ["", "libjemalloc.so.2"])
def test_frees_of_inherited_blocks_do_not_hide_a_childs_own_heap(blocks, generations, allocator):
    for seed in range(1, 5):
        profile = record(build("replaces_inherited.c"), blocks, generations, seed=seed,
                         env={"LD_PRELOAD": f"{LIBRARY} {allocator}"})
        children = list(profile.path.with_name(profile.path.name + ".d").iterdir())
        assert len(children) == generations
        for child in children:
            for metric in "peak", "live":
                heap = Profile(child).folded(metric)
                assert heap.total == near(100 * blocks), (metric, seed)
                assert heap.inherited("replace") == near(heap.total), (metric, seed)
