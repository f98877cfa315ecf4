"""The library's unwinder, with its rules and its reuse of the previous stack, finds what plain libunwind finds."""
import collections
import mmap

import pytest

import small_jobs
from harness import CLANG, LIBRARY, Folded, build, raw, record, report


def plain_stacks():
    """What plain_unwinder.c counted: allocations and bytes, by stack."""
    stacks, start = {}, 0
    with open("stacks", "rb") as file:
        words = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)).cast("Q")
    while words[start]:
        allocations, size, _, depth = words[start:start + 4]
        start += 4 + depth
        stacks[tuple(words[start - depth:start])] = allocations, size
    return stacks


def recorded_stacks(profile):
    """The same from the profile. Each stack ends at main or at its thread's routine."""
    file = raw.Raw(profile.path)
    biases = file.load_biases()
    stacks = collections.defaultdict(lambda: (0, 0))
    for row in file.rows():
        addresses = []
        for frame in file.frames(row.node) if row.measure == raw.HEAP and row.count else ():
            if frame.tag != raw.TAG_CALL:
                if frame.tag != raw.TAG_NOTE:
                    allocations, size = stacks[tuple(addresses)]
                    stacks[tuple(addresses)] = allocations + row.count, size + row.amount
                break
            addresses.append(biases[frame.module] + frame.value)
    return dict(stacks)


def compare(command, exact=True, fewest=20000):
    preload = f"{LIBRARY} {build('plain_unwinder.c', '-shared', '-fPIC')}"
    profile = record(*command, exact=exact, env={"LD_PRELOAD": preload} | small_jobs.ENVIRONMENT)
    plain, recorded = plain_stacks(), recorded_stacks(profile)
    assert sum(allocations for allocations, _ in plain.values()) > fewest
    if exact:
        differences = plain.items() ^ recorded.items()
    else:
        assert "Allocation is sampled" in profile.prose() and len(recorded) > 20
        differences = {(stack, recorded[stack]) for stack in recorded.keys() - plain.keys()}
    assert not [("plain" if plain.get(stack) == costs else "recorded", costs, " ".join(map(hex, stack)))
                for stack, costs in sorted(differences)[:4]]
    return profile


@pytest.mark.parametrize("job", [small_jobs.jq, small_jobs.sqlite3, small_jobs.python, small_jobs.compiler])
def test_every_allocation_of_a_real_program(job):
    compare(job())


def test_samples_far_apart():
    compare(small_jobs.python(3), exact=False)


def cut_at(folded):
    """The outermost function of each stack that was cut."""
    return {stack[stack.index("[cut]") + 1] for stack in folded.stacks if "[cut]" in stack}


@pytest.mark.parametrize("compiler, flags, threads", [
    ("gcc", "-O2", 1), ("gcc", "-O2", 3), ("gcc", "-O0", 1), ("gcc", "-O2 -mstackrealign -no-pie", 1),
    (CLANG, "-O2", 1)])
def test_alloca_realigned_stacks_and_signal_handlers(compiler, flags, threads):
    profile = compare([build("odd_frames.c", *flags.split(), compiler=compiler), threads, 2500 // threads])
    allocs = profile.folded("allocs")
    assert allocs.inherited("main", "play", "with_alloca", "raises", "handles", "realigned_with_alloca") > 0
    assert allocs.inherited("main", "is_stepped_through", "realigned_leaf", "handles_a_step") > 20
    assert not cut_at(allocs)
    # The program does not allocate where gcc's table is wrong (see has_wrong_table), but a tick may land there.
    assert cut_at(profile.folded("time")) <= {"realigned_leaf", "realigned_with_alloca"}


@pytest.mark.parametrize("flags", ["-O2", "-O0"])
def test_stacks_that_come_again(flags):
    """Each thread walks far more often than it takes to start the table of repeated stacks."""
    allocs = compare([build("odd_frames.c", flags), 1, 20000, 40]).folded("allocs")
    assert allocs.inherited("starts_one", "plain") == allocs.inherited("starts_another", "plain") > 20000


def test_a_stack_that_comes_again_may_differ_in_fp_alone():
    allocs = record(build("same_depth.c"), exact=True).folded("allocs")
    assert (allocs.inherited("apple", "allocate"), allocs.inherited("lemon", "allocate")) == (60000, 20000)


def test_a_stack_that_comes_again_may_be_another_plugins():
    plugins = [build("swaps_plugins.c", "-shared", "-fPIC", f"-DPLUGIN={name}") for name in ("apple", "lemon")]
    allocs = record(build("swaps_plugins.c"), *plugins * 3, exact=True).folded("allocs")
    assert allocs.inherited("main", "apple", "hold") == allocs.inherited("main", "lemon", "hold") == 30000


def test_stacks_of_2000_frames_are_whole_and_deeper_ones_keep_their_leaf_end():
    whole = [1998, 3, 1500, 1998]  # with main and hold, 2,000
    profile = record(build("every_entry_point.cc"), whole[0], 5000, *whole[1:3], 50000, whole[3], exact=True)
    stacks = {stack: allocs for stack, allocs in profile.folded("allocs").stacks.items() if "descend" in stack}
    cut = {stack: allocs for stack, allocs in stacks.items() if "[cut]" in stack}
    assert {len(stack) - 2: stacks[stack] for stack in stacks.keys() - cut} == {3: 3, 1500: 3, 1998: 6}
    assert sum(cut.values()) == 6
    assert all(len(stack) > 2000 and stack[-1].startswith("hold") for stack in cut)


def test_a_tick_that_meets_a_busy_lock_spoils_no_stack():
    profile = record(build("crowds_the_unwinder.c"), exact=True, rate=5000, census_interval="1ms")
    result = report("--format=folded", "--metric=allocs", profile.path)
    paths = {stack: count for stack, count in Folded(result.stdout).stacks.items() if "wander" in stack}
    assert (len(paths), set(paths.values()), result.stderr) == (1 << 14, {8}, "")
