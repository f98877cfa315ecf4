"""Time and bytes by function, against what the program measured for itself."""
import collections
import re

import pytest

import small_jobs
from harness import build, record, run
from text_tables import prose, total

Cost = collections.namedtuple("Cost", "time bytes allocs")
each_thread_count = pytest.mark.parametrize("threads", [1, 4])


def play(*arguments, **settings):
    profile = record(build("known_costs.c"), *arguments, **settings)
    return profile, {name: Cost(*map(int, figures))
                     for name, *figures in map(str.split, profile.process.stdout.splitlines())}


def stated_errors(report, what):
    """The error that the report claims for a half and for a twentieth, as shares of the total."""
    claim = re.search(rf"{what} is sampled[^:]*: 50% means 50 \+/-(\S+) and 5% means 5 \+/-(\S+), 19 times in 20",
                      prose(report))
    return float(claim[1]) / 100, float(claim[2]) / 100


@pytest.mark.parametrize("threads, rate", [(1, 250), (3, 250), (1, 100)])
def test_time_is_within_a_twentieth(threads, rate):
    profile, truth = play("time", threads, rate=rate)
    time = profile.folded("time")
    for name in "calculates", "calls_the_kernel":
        assert time.inherited("main", name) == pytest.approx(truth[name].time, rel=0.05), name
    assert time.inherited("sleeps") <= threads * 2e6 / rate  # a tick or two can fall anywhere
    assert time.total == pytest.approx(sum(cost.time for cost in truth.values()), rel=0.05)


def test_time_of_functions_that_take_turns_is_inside_the_stated_error():
    profile, truth = play("turns", 2)
    time = profile.folded("time")
    error, _ = stated_errors(profile.report(), "Time")
    for name, cost in truth.items():  # twice the claim is four standard errors
        assert time.inherited(name) == pytest.approx(cost.time, abs=2 * error * time.total), name


@each_thread_count
@pytest.mark.parametrize("scenario", ["bytes", "wrapped"])
def test_exact_mode_is_right_to_the_byte(scenario, threads):
    profile, truth = play(scenario, threads, 4000, exact=True)
    allocated, allocs = profile.folded("bytes"), profile.folded("allocs")
    assert ({name: (allocated.inherited("main", name), allocs.inherited("main", name)) for name in truth}
            == {name: (cost.bytes, cost.allocs) for name, cost in truth.items()})


@each_thread_count
def test_totals_are_exact_while_stacks_are_sampled(threads):
    sampled, exact = (play("bytes", threads, 4000, exact=exact)[0].report() for exact in (False, True))
    assert "Allocation is sampled" in sampled
    assert re.search("total alloc.*", sampled)[0] == re.search("total alloc.*", exact)[0]


def test_a_program_that_allocates_little_is_exact_by_default():
    profile, truth = play("wrapped", 1, 30)
    allocated = profile.folded("bytes")
    assert {name: allocated.inherited(name) for name in truth} == {name: cost.bytes for name, cost in truth.items()}


@each_thread_count
@pytest.mark.parametrize("rounds", [800, 20000], ids=["14MB", "360MB"])
def test_sampled_bytes_are_within_a_tenth(rounds, threads):
    for seed in range(1, 16):
        profile, truth = play("bytes", threads, rounds, seed=seed)
        allocated = profile.folded("bytes")
        for name, cost in truth.items():
            assert cost.bytes > allocated.total / 20
            assert allocated.inherited(name) == pytest.approx(cost.bytes, rel=0.1), (name, seed)


@each_thread_count
def test_the_worst_case_is_unbiased_and_inside_the_stated_error(threads):
    seeds, misses, estimates = 60, 0, collections.Counter()
    for seed in range(1, seeds + 1):
        profile, truth = play("wrapped", threads, 4000, seed=seed)
        allocated = profile.folded("bytes")
        of_half, of_twentieth = stated_errors(profile.report(), "Allocation")
        for name, error in dict(has_a_half=of_half, has_a_twentieth=of_twentieth,
                                has_another_twentieth=of_twentieth).items():
            misses += abs(allocated.inherited(name) - truth[name].bytes) > error * allocated.total
            estimates[name, error is of_half] += allocated.inherited(name) / seeds
    # One in twenty of 180 is 9, with a standard deviation of 3.
    assert misses <= 21
    for (name, is_half), mean in estimates.items():  # four standard errors of the mean
        error = 2 * (of_half if is_half else of_twentieth) / seeds ** 0.5
        assert mean == pytest.approx(truth[name].bytes, abs=error * allocated.total), name


@pytest.mark.parametrize("job", [small_jobs.jq, small_jobs.sqlite3])
def test_exact_totals_match_valgrinds(job):
    command = job()
    summary = run("valgrind", "--undef-value-errors=no", "--run-libc-freeres=no", *command).stderr.replace(",", "")
    allocations, size = map(int, re.search(r"total heap usage: (\d+) allocs \d+ frees (\d+) bytes", summary).groups())
    profile = record(*command, exact=True)
    assert allocations > 20000
    assert profile.folded("allocs").total == pytest.approx(allocations, rel=0.001)
    assert total(profile.report(), "total alloc") == profile.folded("bytes").total == pytest.approx(size, rel=0.001)


@pytest.mark.parametrize("flags", [(), ("-static-libstdc++",), ("-l:libtcmalloc_minimal.so.4",)],
                         ids=["glibc", "static-c++", "tcmalloc"])
def test_every_entry_point_is_counted_once_and_its_free_is_seen(flags):
    program = build("every_entry_point.cc", *flags)
    profile = record(program, exact=True)
    allocated, live = profile.folded("bytes"), profile.folded("live")
    callers = [name for name in allocated.names if name.startswith("by_")]
    assert len(callers) == 21
    assert {name: (allocated.own(name), live.own(name)) for name in callers} == dict.fromkeys(callers, (4096000, 4096))
    assert b"secret" not in profile.path.read_bytes()
    sampled = record(program)
    assert sampled.folded("bytes").total == allocated.total
    assert sampled.folded("live").total == pytest.approx(live.total, rel=0.1)
