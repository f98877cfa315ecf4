"""What recording costs the program. Each part prints its figures and yields (what, measured, target)."""
import math
from statistics import geometric_mean

from .callgrind import per_pair
from .measure import Job, cpu_ratio, execute, least, max_rss, scratch
from .profilers import PEERS, PROFILE, exact, libprof
from .table import Table, mebibytes, times
from .workloads import THREADS, long_run, shapes


def cpu(plan):
    """CPU time of real programs, over that of their plain runs"""
    profilers = plan.modes | (PEERS if plan.peers else {})
    table = Table("CPU time over the plain run's", "Program", *profilers, first_width=24)
    ratios = {}
    for program, job in plan.jobs():
        ratios[program] = {name: cpu_ratio(job, profiled(job), plan.rounds) for name, profiled in profilers.items()}
        table.row(program, *map(times, ratios[program].values()))
    for group, programs in plan.groups().items():
        means = {name: geometric_mean(ratios[program][name] for program in programs) for name in profilers}
        table.row(f"geometric mean, {group}", *map(times, means.values()))
        yield from against_targets(group, means, {program: ratios[program] for program in programs})


def against_targets(group, means, ratios):
    def mean_and_worst(figure, show):
        worst, program = max((figure(row), program) for program, row in ratios.items())
        return f"{show(figure(means))}; {show(worst)} ({program})"

    def share(row):
        return (row["exact"] - 1) / (row["heaptrack"] - 1) if row["heaptrack"] > 1 else math.inf

    if "default" in means:
        yield f"Default mode, {group}: mean; worst", mean_and_worst(lambda row: row["default"], times), "1.03x; 1.06x"
    if "exact" in means and "heaptrack" in means:
        what = f"--exact, share of what heaptrack adds, {group}"
        yield f"{what}: from the mean ratios; worst", mean_and_worst(share, "{:.1%}".format), "10%; 20%"
        shares = [share(row) for row in ratios.values()]
        if min(shares) > 0:
            yield f"{what}: mean of the shares", f"{geometric_mean(shares):.1%}", "10%"


def long(plan):
    """the same, on a run of over ten seconds"""
    job = long_run()
    yield "Default mode, a run over ten seconds", times(cpu_ratio(job, libprof(job), min(plan.rounds, 3))), "1.02x"


def instructions(plan):
    """instructions added to a malloc and its free"""
    pairs = 2000000
    plain = per_pair(lambda job: job, pairs)
    for mode, profiled in plan.modes.items():
        ours = per_pair(profiled, pairs)
        in_all, unsampled = ours.in_all - plain.in_all, ours.usual - plain.usual
        if mode == "default":
            yield "Instructions added to an unsampled malloc and free", f"{unsampled:.1f}", "30"
        yield f"Instructions added to malloc and free, all in, {mode}", f"{in_all:.1f}", ""


def threads(plan):
    """the cost of an allocation with one thread, with two, and with two that free each other's blocks"""
    pairs = 4000000
    patterns = {"one thread": (1, 0), "two threads": (2, 0), "two threads, crossed frees": (2, 1)}
    table = Table("CPU time of a malloc and its free", "Threads", "plain", *plan.modes, first_width=26)
    costs = {}
    for pattern, (count, shift) in patterns.items():
        job = shapes("batches", pairs, count, shift)
        jobs = {"plain": job} | {mode: profiled(job) for mode, profiled in plan.modes.items()}
        costs[pattern] = {name: least(job, plan.rounds).cpu / (pairs * count) for name, job in jobs.items()}
        table.row(pattern, *(f"{cost * 1e9:.1f} ns" for cost in costs[pattern].values()))
    alone = costs.pop("one thread")
    for mode, profiled in plan.modes.items():
        for pattern, cost in costs.items():
            slowdown = (cost[mode] / cost["plain"]) / (alone[mode] / alone["plain"])
            added = (cost[mode] - cost["plain"]) / (alone[mode] - alone["plain"])
            measured = f"slowdown {slowdown:.2f}x, added time {added:.2f}x"
            yield f"{pattern.capitalize()}, over one thread, {mode}", measured, "1.2x"
        job = shapes("crowd", pairs // 20, 100)
        added_ns = (least(profiled(job), plan.rounds).cpu - least(job, plan.rounds).cpu) / (5 * pairs) * 1e9
        yield f"Added to a pair, for 100 threads with a tiny heap, {mode}", f"{added_ns:.1f} ns", ""
        job = shapes("threads", 1000)
        yield f"1,000 threads at once, {mode}", times(cpu_ratio(job, profiled(job), plan.rounds)), "works"


def idle(plan):
    """a shell loop of /bin/true: time and disk"""
    loop = Job(["bash", "-c", "for ((i = 0; i < 1000; i++)); do /bin/true; done"])
    elapsed = least(libprof(loop), plan.rounds).elapsed / least(loop, plan.rounds).elapsed
    yield "Loop of /bin/true, elapsed", times(elapsed), "2x"
    yield "Loop of /bin/true, CPU", times(cpu_ratio(loop, libprof(loop), plan.rounds)), "2x"
    with scratch() as directory:
        execute(libprof(loop), directory)
        disk = sum(512 * path.stat().st_blocks for path in (directory / f"{PROFILE}.d").iterdir())
    yield "Disk for each /bin/true", f"{disk / 1000 / 1024:.1f} KiB", "16 KiB"


def added_rss(job, profiled):
    return max_rss(profiled(job)) - max_rss(job)


def memory(plan):
    """maximum RSS added to real programs, and for each block, node and row"""
    table = Table("Added maximum RSS", "Program", *plan.modes)
    worst = []
    for program, job in plan.jobs():
        added = {mode: added_rss(job, profiled) for mode, profiled in plan.modes.items()}
        table.row(program, *map(mebibytes, added.values()))
        worst.append((added.get("default", 0) - 65536 * THREADS.get(program, 1), program))
    if "default" in plan.modes:
        size, program = max(worst)
        yield "Added memory less 64 KiB a thread, default, at worst", f"{mebibytes(size)} ({program})", "4 MiB"
    if "exact" in plan.modes:
        yield from bytes_per_record()


def bytes_per_record():
    """Each is the difference between two runs that differ in that one kind of record."""
    def added(*arguments):
        return added_rss(shapes(*arguments), exact)

    per_block = max((added("blocks", count) - added("blocks", 1)) / count for count in (2000000, 2500000, 3200000))
    stacks = 200000
    base = added("temporaries", stacks)
    per_node = (added("temporaries", stacks, 10) - base) / (10 * stacks)
    per_row = (added("temporaries", stacks, 0, 4) - base) / (4 * stacks)
    yield "--exact: bytes for a live block, at worst of three heap sizes", f"{per_block:.1f}", "24"
    yield "--exact: bytes for a node", f"{per_node:.1f}", "48"
    yield "--exact: bytes for a row", f"{per_row:.1f}", "96"


PARTS = [cpu, long, instructions, threads, idle, memory]
