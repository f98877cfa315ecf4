"""What an allocation that is not sampled does. callgrind's counts do not depend on the machine's load."""
import signal
from statistics import mean

import pytest
from bench.callgrind import per_pair
from bench.profilers import libprof
from harness import LIBRARY, build, record

PAIRS = 500000


def test_an_unsampled_pair_adds_at_most_thirty_instructions():
    added = per_pair(libprof, PAIRS).usual - per_pair(lambda job: job, PAIRS).usual
    assert 0 < round(added) <= 30


def test_jemalloc_is_not_asked_for_the_size_of_an_unsampled_block():
    costs = per_pair(lambda job: libprof(job).under(LD_PRELOAD=f"{LIBRARY} libjemalloc.so.2"), PAIRS)
    assert costs.calls["free"] > 1 and 0 < costs.calls["malloc_usable_size"] < 0.1


@pytest.mark.parametrize("allocator", ["", "libjemalloc.so.2", "libtcmalloc_minimal.so.4"])
def test_the_heap_stays_true_through_a_million_changes(allocator):
    env = {"LD_PRELOAD": f"{LIBRARY} {allocator}"}
    ends = []
    for seed in range(1, 13):
        profile = record(build("resizes.c"), seed=seed, env=env)
        size, calls, peak = map(int, profile.process.stdout.split())
        assert profile.folded("bytes").inherited("churn") == pytest.approx(size, rel=0.005)
        assert profile.folded("allocs").inherited("churn") == pytest.approx(calls, rel=0.005)
        assert profile.folded("peak").inherited("churn") == pytest.approx(peak, rel=0.1)
        ends.append(profile.folded("live").total)
    # Half a dozen samples are left to tell the slack, so one run is off by 4% or so, and the mean of twelve by 1.2%.
    assert mean(ends) == pytest.approx(record(build("resizes.c"), exact=True, env=env).folded("live").total, rel=0.05)


def test_a_killed_thread_has_published_all_but_one_batch():
    profile = record(build("churns_until_killed.c"), seed=1, status=-signal.SIGKILL)
    assert profile.folded("bytes").total >= int(profile.process.stdout) - 32 * 2048
