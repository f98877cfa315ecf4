"""Counts a job's instructions and calls, by function."""
import typing
from collections import Counter

from .measure import execute, scratch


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
