"""Programs that run on jemalloc, or look for it."""
import os

import pytest
from harness import LIBRARY, build, record


def test_jemalloc_may_start_its_thread_while_we_start():
    env = {"LD_PRELOAD": f"{LIBRARY} libjemalloc.so.2", "MALLOC_CONF": "background_thread:true"}
    for _ in range(20):  # on one core, the new thread mostly runs at once
        profile = record("taskset", "-c", min(os.sched_getaffinity(0)), build("ends_abruptly.c"), env=env)
        assert profile.folded("bytes").inherited("main", "before_the_end") == 300000


@pytest.mark.parametrize("binding", ["-Wl,-z,lazy", "-Wl,-z,now"])
@pytest.mark.parametrize("libraries, printed", [("", "0\n"), ("libjemalloc.so.2", "8\n")])
def test_a_weak_reference_does_not_take_us_for_jemalloc(binding, libraries, printed):
    library = build("probes_weakly.c", "-shared", "-fPIC", "-DLIBRARY", binding)
    program = build("probes_weakly.c", library, binding)
    assert record(program, env={"LD_PRELOAD": f"{LIBRARY} {libraries}"}).process.stdout == printed
