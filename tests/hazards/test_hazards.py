"""Programs that break other profilers behave as they do alone, and are recorded all the same."""
import re
import signal
import sys
from pathlib import Path

import pytest

from harness import LIBRARY, PROFRUN, ROOT, Profile, each_mode, preload_env, record, run
from hazards.catalog import BY_NAME, HAZARDS, Hazard, frames

ALLOCATORS = ["libjemalloc.so.2", "libtcmalloc_minimal.so.4", "libmimalloc.so.2"]
OTHER_ALLOCATOR = Hazard("other_allocator.cc", {"main serve work": 0.2})
SANITIZED = Hazard("built_with_sanitizer.cc", {"main serve work": 0.3, "main work": 0.45}, allocates=[])


@each_mode
@pytest.mark.parametrize("hazard", HAZARDS, ids=BY_NAME)
def test_program_is_undisturbed_and_recorded(hazard, exact):
    hazard.check(exact)


@each_mode
def test_plugins_at_one_address_keep_their_own_names(exact):
    profile = BY_NAME["reuses_plugin_address"].check(exact)
    for metric in "time", "bytes":
        folded = profile.folded(metric)
        assert folded.inherited("use_apple", "apple") == folded.inherited("apple")
        assert folded.inherited("use_lemon", "lemon") == folded.inherited("lemon")


@pytest.mark.parametrize("allocator", ALLOCATORS)
def test_an_allocator_that_starts_through_the_programs_operator_new(allocator):
    Path("own_new.cc").write_text("""#include <cstdlib>
        void *operator new(std::size_t size) { return std::malloc(size); }
        void operator delete(void *block) noexcept { std::free(block); }
        int main() { char *volatile block = new char[5000]; return !block; }""")
    run("g++", "-g", "own_new.cc", "-o", "own_new")
    assert record("./own_new", env={"LD_PRELOAD": f"{LIBRARY} {allocator}"}).folded("bytes").inherited("main") == 5000


def test_report_says_that_a_sandbox_ended_the_recording():
    prose = BY_NAME["enters_sandbox"].check(exact=False).prose()
    filters_counted = "seccomp filters that keep later programs, if there are any, from being recorded: 4"
    assert filters_counted in prose and "seccomp" in prose.replace(filters_counted, "")


def test_sandbox_check_knows_every_system_call_that_we_make():
    sources = "".join(path.read_text() for path in ROOT.glob("preload/*/*.[ch]"))
    checked = set(re.findall(r"SYS_(\w+)", (ROOT / "preload/hooks/seccomp.c").read_text()))
    only_in_first_process = {"geteuid", "kill", "symlinkat"}
    assert set(re.findall(r"\bsys\((\w+)", sources)) - checked == only_in_first_process


def assert_entry_points_are_counted_once(profile):
    assert profile.folded("allocs").inherited(*frames("use_each_entry_point")) == 1000 * 5
    assert profile.folded("bytes").inherited(*frames("use_each_entry_point")) == 1000 * (8 + 100 + 256 + 100 + 1000)


@each_mode
@pytest.mark.parametrize("linked", [True, False], ids=["linked", "preloaded"])
@pytest.mark.parametrize("allocator", ALLOCATORS)
def test_program_keeps_its_allocator(allocator, linked, exact):
    if linked:
        profile = OTHER_ALLOCATOR.check(exact, flags=[f"-l:{allocator}"])
    else:
        profile = OTHER_ALLOCATOR.check(exact, env={"LD_PRELOAD": f"{LIBRARY} {allocator}"})
    if exact:
        assert_entry_points_are_counted_once(profile)


@each_mode
def test_glibcs_checking_allocator_still_checks(exact):
    env = {"LD_PRELOAD": f"{LIBRARY} libc_malloc_debug.so.0", "MALLOC_CHECK_": 3}
    BY_NAME["c11_threads"].check(exact, env=env)
    script = "from ctypes import *; c = CDLL(None); c.malloc.restype = POINTER(c_byte); p = c.malloc(20); "
    run(sys.executable, "-c", script + "p[20] ^= 1; c.free(p)", env=preload_env(exact=exact) | env,
        status=-signal.SIGABRT)


def test_profrun_sees_through_an_allocator_that_was_preloaded_already():
    run(PROFRUN, "--exact", OTHER_ALLOCATOR.install(), env={"LD_PRELOAD": ALLOCATORS[0]})
    assert_entry_points_are_counted_once(Profile("other_allocator.prof.raw"))


@each_mode
def test_own_malloc_leaves_time_and_an_explanation(exact):
    profile = Hazard("defines_malloc.c", {"main compute spin": 0.3}, allocates=[]).check(exact)
    assert "own malloc" in profile.prose()


def test_allocator_preloaded_before_the_library_gets_the_same_explanation():
    hazard = Hazard("closes_all_fds.c", {"main work": 0.4}, allocates=[])
    assert "own malloc" in hazard.check(exact=False, env={"LD_PRELOAD": f"{ALLOCATORS[0]} {LIBRARY}"}).prose()


@pytest.mark.parametrize("flags", ["address", "address -static-libasan", "leak", "thread", "thread -static-libtsan"])
def test_sanitizer_leaves_time_and_an_explanation(flags):
    assert "own malloc" in SANITIZED.check(exact=False, flags=f"-fsanitize={flags}".split()).prose()


def test_undefined_behaviour_sanitizer_leaves_everything():
    BY_NAME["c11_threads"].check(exact=True, flags=["-fsanitize=undefined"])


def test_sanitizer_still_sees_who_allocated():
    leaks = run(SANITIZED.install("-fsanitize=address"), "leak", env=preload_env(), status=1).stderr
    assert re.findall(r"#1 \S+ in (\w+)", leaks) == ["leak"] * 5
