"""Counts a job's instructions and calls, by function."""
import typing
from collections import Counter

from .measure import execute, scratch
from .workloads import shapes


class Counts(typing.NamedTuple):
    instructions: Counter  # a function's own. Functions are known by name alone
    calls: Counter


def count_by_function(job):
    """With no timers. Ticks pay for samples, and in a run that callgrind slows they would pay for far more."""
    with scratch() as directory:
        execute(job.inside("prlimit", "--sigpending=0", "valgrind", "--tool=callgrind", "--trace-children=yes",
                           "--compress-strings=no", "--compress-pos=no", "--callgrind-out-file=counts"), directory)
        lines = iter((directory / "counts").read_text().splitlines())
    counts, latest = Counts(Counter(), Counter()), {}
    for line in lines:
        if line[:1].isdigit():
            counts.instructions[latest["fn"]] += int(line.split()[1])
        elif line.startswith("calls="):
            counts.calls[latest["cfn"]] += int(line.removeprefix("calls=").split()[0])
            next(lines)  # the call's inclusive cost
        elif line.startswith("totals:"):
            assert sum(counts.instructions.values()) == int(line.split()[1])
        else:
            key, _, value = line.partition("=")
            latest[key] = value
    return counts


class PerPair(typing.NamedTuple):
    in_all: float  # instructions
    usual: float  # those in functions that one pair in a hundred or more calls, which leaves out the work for samples
    calls: Counter


def per_pair(profiled, pairs):
    """What a malloc and its free take in the second half of a run, so that start-up cancels out."""
    half, whole = (count_by_function(profiled(shapes("pairs", count))) for count in (pairs, 2 * pairs))
    added = {name: (count - half.instructions[name]) / pairs for name, count in whole.instructions.items()}
    calls = Counter({name: (count - half.calls[name]) / pairs for name, count in whole.calls.items()})
    return PerPair(sum(added.values()), sum(added[name] for name in added if calls[name] >= 0.01), calls)
