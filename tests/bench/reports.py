"""What reports and optional features cost, and how that grows. Parts are as in overhead.py."""
import contextlib
import shutil
import time
from statistics import geometric_mean

from harness import PROF_REPORT, PROFRUN, run, wait_until

from .measure import Job, execute, execute_afresh, least, max_rss, scratch
from .profilers import PROFILE, exact, heaptrack, libprof
from .table import Table, mebibytes, milliseconds, times
from .workloads import PROGRAMS, shapes

FORMATS = "text folded hp stats ghc json pprof speedscope firefox callgrind massif html".split()
BREAKDOWNS = "stack site module type size kind thread age".split()
SMALL, LARGE = 20000, 200000  # stacks


@contextlib.contextmanager
def recorded(job):
    """The path of the profile that the job writes."""
    with scratch() as directory:
        execute(job, directory)
        yield directory / PROFILE


def reporting(*arguments):
    return Job([PROF_REPORT, *arguments])


def report(plan):
    """the text report of real programs, beside heaptrack_print"""
    table = Table("Elapsed time of the text report", "Program", *plan.modes, *["heaptrack_print"] * plan.peers)
    shares = {mode: [] for mode in plan.modes}
    for program, job in plan.jobs():
        seconds = {}
        for mode, profiled in plan.modes.items():
            with recorded(profiled(job)) as profile:
                seconds[mode] = least(reporting(profile), plan.rounds).elapsed
        if plan.peers:
            with recorded(heaptrack(job)) as profile:
                seconds["peer"] = least(Job(["heaptrack_print", *profile.parent.glob("heaptrack.*")]), 2).elapsed
            for mode in shares:
                shares[mode].append((seconds[mode] / seconds["peer"], program))
        table.row(program, *map(milliseconds, seconds.values()))
    for mode, found in shares.items() if plan.peers else ():
        measured = "{:.0%} in the mean, {:.0%} at worst ({})".format(geometric_mean(s for s, _ in found), *max(found))
        yield f"Text report over heaptrack_print, {mode}", measured, "50%" if mode == "exact" else "20%"


class Growth:
    """A table of jobs on a small input and on one ten times as large."""

    def __init__(self, title, rounds):
        self.table = Table(title, "What", "small", "large", "time", "small RSS", "large RSS", "memory", first_width=34)
        self.rounds = rounds
        self.time, self.memory = [], []

    def add(self, what, *jobs):
        turns = [[execute_afresh(job).cpu for job in jobs] for _ in range(self.rounds)]
        seconds = [min(each) for each in zip(*turns)]
        sizes = [max_rss(job) for job in jobs]
        self.time.append((seconds[1] / seconds[0], what))
        self.memory.append((sizes[1] / sizes[0], what))
        self.table.row(what, *map(milliseconds, seconds), times(self.time[-1][0]),
                       *map(mebibytes, sizes), times(self.memory[-1][0]))

    def worst(self, subject):
        for resource, ratios in ("time", self.time), ("memory", self.memory):
            ratio, what = max(ratios)
            yield f"Ten times the input, {subject}: {resource} at worst", f"{times(ratio)} ({what})", "12x"


def growth(plan):
    """recording ten times the stacks, blocks and threads, and each recording option"""
    table = Growth("CPU time and memory of a recorded program", plan.rounds)

    def add(what, profiled, shape, count, **settings):
        table.add(what, *(profiled(shapes(shape, size), **settings) for size in (count, 10 * count)))

    for mode, profiled in plan.modes.items():
        for shape, count in ("stacks", 100000), ("blocks", 1000000), ("threads", 200):
            add(f"{count:,} {shape}, {mode}", profiled, shape, count)
    add("1,000,000 blocks, --retainers", libprof, "blocks", 1000000, retainers=True)
    add("10,000,000 pairs, --timeline", libprof, "pairs", 10000000, timeline=True)
    add("100,000 messages, --waits", libprof, "messages", 100000, waits=True)
    add("1,000,000 regions", libprof, "regions", 1000000)
    yield from table.worst("library")


def calls(plan):
    """what --waits and prof.h add to one call, and what profrun adds to a run"""
    for what, shape, count, settings in [("an uncontended lock and unlock", "locks", 20000000, {}),
                                         ("the same, with --waits", "locks", 20000000, {"waits": True}),
                                         ("a write and a read, with --waits", "messages", 300000, {"waits": True}),
                                         ("prof_enter and prof_leave", "regions", 3000000, {})]:
        job = shapes(shape, count)
        added = least(libprof(job, **settings), plan.rounds).cpu - least(job, plan.rounds).cpu
        yield f"Added to {what}", f"{added / count * 1e9:.1f} ns", ""
    for what, options in ("start", ["--quiet"]), ("start and summary", []):
        yield f"profrun's {what}", milliseconds(least(Job([PROFRUN, *options, "true"]), plan.rounds).elapsed), ""


def formats(plan):
    """each format and view, on 20,000 and 200,000 stacks; merging 100 and 1,000 files"""
    table = Growth(f"CPU time and memory of prof-report, on {SMALL:,} and {LARGE:,} stacks", plan.rounds)
    with contextlib.ExitStack() as stack:
        profiles = [stack.enter_context(recorded(exact(shapes("history", count), timeline=True, retainers=True)))
                    for count in (SMALL, LARGE)]
        small, large = (profile.stat().st_size for profile in profiles)
        yield "Ten times the input, prof-report: size of the profile", times(large / small), ""
        views = [[f"--format={name}", "--metric=bytes"] if name == "folded" else [f"--format={name}"]
                 for name in FORMATS]
        views += [["--metric=live", f"--by={name}"] for name in [*BREAKDOWNS, "retainer"]]
        views += [["--format=hp", f"--by={name}"] for name in BREAKDOWNS]
        views += [["--all"], ["--recursion=keep"], ["--callers"], ["--focus=main"], ["--subsume=keep"], ["--growth"]]
        views += [["--lines"], ["--wrappers=keep"], ["--annotate=keep"], ["--summary"]]
        for options in views:
            table.add(" ".join(options), *(reporting(*options, profile) for profile in profiles))
        for options in ["--base"], ["--format=html", "--base"]:
            table.add(" ".join(options), *(reporting(*options, profile, profile) for profile in profiles))
        for profile, count in zip(profiles, (SMALL, LARGE)):
            yield f"First screen of --watch, {count:,} stacks", milliseconds(first_screen(profile)), ""
    with recorded(libprof(PROGRAMS["sqlite"]())) as profile:
        copies = [shutil.copy(profile, profile.with_name(f"{number}.prof.raw")) for number in range(1000)]
        table.add("merging 100 and 1,000 files", reporting(*copies[:100]), reporting(*copies))
    yield from table.worst("prof-report")


def first_screen(profile):
    tmux = ["tmux", "-S", profile.with_name("tmux")]
    start = time.monotonic()
    run(*tmux, "new-session", "-d", PROF_REPORT, "--watch", profile)
    try:
        wait_until(lambda: "COST CENTRE" in run(*tmux, "capture-pane", "-p").stdout)
        return time.monotonic() - start
    finally:
        run(*tmux, "kill-server", status=None)


def symbols(plan):
    """the text report of programs with very large symbol tables"""
    for name, job in [("node", Job(["node", "-e", "for (let i = 0; i < 3e6; i++) JSON.stringify({ i })"])),
                      ("clang", PROGRAMS["clang"]())]:
        with recorded(libprof(job)) as profile:
            yield f"Text report of {name}", milliseconds(least(reporting(profile), plan.rounds).elapsed), ""


PARTS = [report, growth, calls, formats, symbols]
