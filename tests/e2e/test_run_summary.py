"""--format=stats against the kernel's own count, the timeline, high tick rates, and merging many profiles."""
import collections
import json
import os
import re
from pathlib import Path

import pytest
from harness import PROF_REPORT, PROFRUN, Folded, Profile, build, max_rss, preload_env, record, report, run, started
from harness.stats import stats

FILE = "phases.prof.raw"


def measured(how, **settings):
    """The summary of a run, and what the kernel told its parent."""
    with started(build("phases.c"), how, env=preload_env(**settings)) as process:
        return os.wait4(process.pid, 0)[2], stats(FILE)


@pytest.mark.parametrize("how, settings, before, within, after", [
    ("exit", {}, 0.1, 0.7, 0.2), ("exit", {"paused": True}, 0.1, 0.7, 0.2), ("killed", {}, 0.1, 0.7, 0),
    ("exec", {}, 0.2, 1.4, 0.2),
], ids=["exit", "paused", "killed", "exec"])
def test_the_phases_add_up_to_what_the_kernel_counted(how, settings, before, within, after):
    usage, summary = measured(how, **settings)
    time = summary["time"]
    phases = {name: phase["cpu_ns"] / 1e9 for name, phase in time["phases"].items()}
    assert sum(phase["cpu_ns"] for phase in time["phases"].values()) == time["user_ns"] + time["system_ns"]
    # The kernel goes on counting while it takes the process apart, and a kill may come a census after the last note.
    assert sum(phases.values()) == pytest.approx(usage.ru_utime + usage.ru_stime, abs=0.05)
    assert [phases[name] for name in ("INIT", "MUT", "EXIT")] == pytest.approx([before, within, after], abs=0.06)
    assert 0.5 * usage.ru_minflt < summary["kernel"]["minor_faults"] <= usage.ru_minflt
    assert summary["processes"][-1]["ending"] == ("unknown" if how == "killed" else "exit")
    assert summary["heap"]["failed_allocations"] == (how != "killed")


def test_threads_are_counted_by_name_and_over_processes_that_overlap():
    threads = stats(record(build("phases.c")).path)["threads"]
    assert (threads["created"], threads["most_alive"]) == (3, 3)
    assert {row["name"]: (row["count"], round(row["cpu_ns"] / 1e8)) for row in threads["by_name"]} == dict(
        phases=(1, 6), helper=(2, 4))
    assert threads["work_balance"] == pytest.approx((1.0 / 0.6 - 1) / 2, abs=0.03)
    assert 1 < threads["mean_alive"] < 3 and 0 < threads["idle_share"] < 1
    threads = stats(record("sh", "-c", "sleep 0.5 | cat | cat").path)["threads"]
    assert threads["mean_alive"] <= threads["most_alive"] == 4
    assert stats(record("true").path)["threads"]["mean_running"] <= 1


def test_the_timeline_cuts_time_and_keeps_each_ticks_thread():
    profile = record(build("phases.c"), timeline=True)
    threads = json.loads(profile.report("--format=firefox"))["threads"]
    assert collections.Counter(thread["name"].split()[0] for thread in threads) == dict(phases=1, helper=2)
    samples = [thread["samples"] for thread in threads if thread["name"].startswith("helper")]
    assert all(helper["length"] > 5 for helper in samples)
    in_the_sleep = min(helper["time"][0] for helper in samples) / 1e3 - 0.15
    early, late = (profile.folded("time", f"--{side}={in_the_sleep:.3f}") for side in ("to", "from"))
    assert early.inherited("second") == late.inherited("first") == 0
    assert early.inherited("first") == pytest.approx(3e5, rel=0.15)
    assert late.inherited("second") == pytest.approx(4e5, rel=0.15)


def ticks_a_second():
    return 1e9 / stats(FILE)["time"]["tick_ns"]


def test_a_high_rate_uses_perf_events():
    profile = record(build("phases.c"), rate=5000)
    if "perf events are not allowed" in profile.prose():
        pytest.skip("perf events are not allowed here")
    assert ticks_a_second() == pytest.approx(5000, rel=0.1)
    assert profile.folded("time").inherited("first") == pytest.approx(3e5, rel=0.15)


def test_without_perf_events_the_report_gives_the_rate_that_it_got():
    run(build("without_perf.c"), PROFRUN, "--rate=5000", build("phases.c"))
    profile = Profile(Path(FILE))
    said = re.search(r"(\d+) ticks a second, not 5000: perf events are not allowed", profile.prose())
    assert int(said[1]) == round(ticks_a_second()) <= 1000
    assert profile.folded("time").inherited("first") == pytest.approx(3e5, rel=0.15)


def test_a_thousand_ranks_merge_in_the_memory_of_ten():
    """Without ticks, since one that fell in libc would have its symbols loaded."""
    program = build("steers.c")
    for rank in range(1000):
        if rank < 10:
            record(program, "forks", env={"PMI_RANK": rank}, no_children=True, no_ticks=True, exact=True)
        else:
            run("true", env=preload_env(output="steers.prof.raw", no_ticks=True) | {"PMI_RANK": rank})
    files = [f"steers.rank{rank}.prof.raw" for rank in range(1000)]
    text = report("--metric=bytes", *files).stdout
    assert "over 1000 ranks" in text and re.search(r"^hold +0 B +10 B +1\.00 kB +\d$", text, re.MULTILINE)
    assert Folded(report("--format=folded", "--metric=bytes", *files).stdout).own("hold") == 10 * 1000
    few, many = (max_rss(PROF_REPORT, "-o", "report.txt", *some, env={}) for some in (files[:10], files))
    assert many < few + 4e6


COLD_FREES = """#include <stdlib.h>
enum { COUNT = 4000000 };
void *blocks[COUNT];
__attribute__((noinline)) void free_at_random(void)
{
    for (long i = 0; i < COUNT; i++)
        free(blocks[i * 1000003 % COUNT]);
}
int main(void)
{
    for (int i = 0; i < COUNT; i++)
        blocks[i] = malloc(100);
    free_at_random();
}
"""


def test_waiting_for_the_header_of_a_freed_block_is_the_allocators_time():
    """The hook reads it just before glibc would. All else that the hook does is a few instructions."""
    Path("cold.c").write_text(COLD_FREES)
    profile = record(build(Path("cold.c").absolute()))
    in_free = profile.folded("time").inherited("free_at_random", re.compile("free$"))
    assert in_free > profile.folded("time", "--all").own("OVERHEAD_of")
