"""Programs that run on jemalloc."""
import os

from harness import LIBRARY, build, record


def test_jemalloc_may_start_its_thread_while_we_start():
    env = {"LD_PRELOAD": f"{LIBRARY} libjemalloc.so.2", "MALLOC_CONF": "background_thread:true"}
    for _ in range(20):  # on one core, the new thread mostly runs at once
        profile = record("taskset", "-c", min(os.sched_getaffinity(0)), build("ends_abruptly.c"), env=env)
        assert profile.folded("bytes").inherited("main", "before_the_end") == 300000
