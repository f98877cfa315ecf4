"""Ways to time a command that hold on a shared machine. See README.md."""
import contextlib
import dataclasses
import os
import random
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
import typing
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import started, with_settings


@dataclasses.dataclass(frozen=True)
class Job:
    argv: list
    env: dict = dataclasses.field(default_factory=dict)
    load: typing.Callable = None  # for a server: load(directory) keeps it busy and then ends it

    def under(self, *prefix, **env):
        return dataclasses.replace(self, argv=[*prefix, *self.argv], env=self.env | env)

    def inside(self, *tool):
        """Run by a tool to which the job's environment does not apply."""
        return Job([*tool, *with_settings(self.env, *self.argv)], load=self.load)


class Cost(typing.NamedTuple):
    cpu: float  # seconds, with all that the command waited for
    elapsed: float


@contextlib.contextmanager
def scratch():
    with tempfile.TemporaryDirectory(prefix="libprof-bench-") as name:
        yield Path(name)


def execute(job, directory, core=None):
    pin = [] if core is None else ["taskset", "-c", core]
    job = job.inside(*pin) if pin else job
    start = time.monotonic()
    with open(directory / "stderr", "w") as errors, \
            started(*job.argv, env=job.env, cwd=directory, stdout=subprocess.DEVNULL, stderr=errors) as process:
        if job.load:
            job.load(directory)
        _, status, usage = os.wait4(process.pid, 0)
        elapsed = time.monotonic() - start
    if status:
        sys.exit(f"{shlex.join(process.args)} failed:\n{(directory / 'stderr').read_text(errors='replace')}")
    return Cost(usage.ru_utime + usage.ru_stime, elapsed)


def execute_afresh(job, core=None):
    with scratch() as directory:
        return execute(job, directory, core)


def race(jobs):
    """The CPU time of each job when all share one core, so that the machine's drift slows all alike."""
    core = max(os.sched_getaffinity(0))
    padding = "x" * random.randrange(4096)  # moves the stack from round to round
    with ThreadPoolExecutor(len(jobs)) as pool:
        return [cost.cpu for cost in pool.map(lambda job: execute_afresh(job.under(PAD=padding), core), jobs)]


def raced_pairs(first, second, rounds):
    """The two CPU times in each round. The jobs take turns to start first."""
    return [race([first, second]) if i % 2 else race([second, first])[::-1] for i in range(rounds)]


def cpu_ratio(plain, other, rounds):
    return statistics.median(b / a for a, b in raced_pairs(plain, other, rounds))


def least(job, rounds):
    costs = [execute_afresh(job) for _ in range(rounds)]
    return Cost(*map(min, zip(*costs)))


def max_rss(job):
    """In bytes. Through time(1), as a process forked from this one would start with this one's figure."""
    with scratch() as directory:
        execute(job.inside("time", "-f", "%M", "-o", "rss"), directory)
        return 1024 * int((directory / "rss").read_text())
