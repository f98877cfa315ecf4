"""Each hazard program, with what its profile must show."""
import dataclasses
import os
import re
import shutil
from pathlib import Path

import pytest

from harness import Profile, build, preload_env, run

SOURCES = Path(__file__).resolve().parent / "programs"
CHURN_BLOCKS, CHURN_BYTES = 6, 32760


@dataclasses.dataclass
class Hazard:
    """`time` maps a stack, as names in order with gaps allowed, to the CPU seconds that the program spends there.
    The program allocates on those stacks too, unless `allocates` names others."""
    source: str
    time: dict
    allocates: list = None
    plugins: dict = dataclasses.field(default_factory=dict)  # suffix: source and flags
    counts: str = "all"  # of the profile's churn() calls; it cannot count in a child, a plugin or an earlier image
    threaded: bool = False
    needs_root: bool = False

    @property
    def name(self):
        return Path(self.source).stem

    def install(self, *flags):
        """Puts the program and its plugins side by side. A tail call would take a frame off the true stack."""
        program = Path(self.name).absolute()
        shutil.copy(build(SOURCES / self.source, "-fno-optimize-sibling-calls", *flags), program)
        for suffix, (source, *plugin_flags) in self.plugins.items():
            plugin = build(SOURCES / (source or self.source), "-fno-optimize-sibling-calls", "-shared", "-fPIC",
                           *plugin_flags)
            shutil.copy(plugin, f"{program}{suffix}")
        return program

    def check(self, exact, flags=(), env=None):
        """Runs it under the profiler, and holds the program to its own checks and the profile to the truth."""
        if self.needs_root and os.geteuid():
            pytest.skip("needs root")
        process = run(self.install(*flags), env=preload_env(exact=exact) | (env or {}), timeout=60)
        assert re.fullmatch(r"ok \d+\n", process.stdout)
        assert process.stderr == ""
        profile = Profile(Path(f"{self.name}.prof.raw"), process)
        self.check_time(profile.folded("time"))
        if self.allocates != []:
            self.check_allocation(profile, exact, churns=int(process.stdout.split()[1]))
        return profile

    def check_time(self, time):
        # Runs this short have few ticks, and some go to the profiler: the accuracy of time is tested elsewhere.
        for stack, seconds in self.time.items():
            assert time.inherited(*frames(stack)) > seconds * 1e6 / 3, stack

    def check_allocation(self, profile, exact, churns):
        allocated = profile.folded("bytes")
        for stack in self.allocates or self.time:
            assert allocated.inherited(*frames(stack)) > 0, stack
        if self.counts == "none":
            return
        # Sampling takes over a thousand samples, so a fifth is over five standard errors.
        tolerance = 0 if exact else 0.2
        recorded, truth = allocated.inherited(*frames("churn")), churns * CHURN_BYTES
        assert recorded >= truth * (1 - tolerance) - CHURN_BYTES  # a thread may be half-way through one
        if self.counts == "all":
            assert recorded <= truth * (1 + tolerance)
            assert not exact or profile.folded("allocs").inherited(*frames("churn")) == churns * CHURN_BLOCKS


def frames(stack):
    """Patterns that match the names with or without a C++ parameter list."""
    return [re.compile(rf"^{re.escape(name)}($|\()") for name in stack.split()]


OWN_PLUGIN = {".so": (None, "-DPLUGIN")}

HAZARDS = [
    # Before libc is initialised there is no unwinder, and so no caller.
    Hazard("allocates_outside_main.c", {"[cut] churn": 0.1, "main work": 0.1, "at_exit work": 0.05,
                                        "last_words work": 0.05},
           ["before_constructors", "[cut] churn", "main work", "at_exit work", "last_words work"], counts="some",
           threaded=True),
    Hazard("c11_threads.c", {"main returns work": 0.15, "main exits work": 0.15}, threaded=True),
    Hazard("cancels_threads.c", {"main worker work": 0.32}, threaded=True),
    Hazard("chroot_and_setuid.c", {"main confined_child work": 0.15, "main confined_thread work": 0.15},
           counts="some", threaded=True, needs_root=True),
    Hazard("closes_all_fds.c", {"main work": 0.4}),
    Hazard("deep_recursion.c", {"descend descend churn": 0.02}),
    Hazard("deepbind_plugin.c", {"main exchange churn": 0.25}, ["main"], OWN_PLUGIN),
    Hazard("dlopen_by_origin.c", {"main answer work": 0.18}, plugins=OWN_PLUGIN, counts="some"),
    Hazard("dlopen_churn.c", {"main list_objects": 0.1, "main": 0.6}, ["main count_call churn", "list_objects churn"],
           OWN_PLUGIN, counts="some", threaded=True),
    Hazard("enters_sandbox.c", {"main confined_child work": 0.15, "main leniently_confined work": 0.15,
                                "main later_program work": 0.15},
           counts="none", threaded=True),
    Hazard("errno_preserved.c", {"main spin": 0.35}, ["main churn"]),
    Hazard("exceptions_in_threads.cc", {"main throw_repeatedly descend": 0.35}, threaded=True),
    Hazard("exceptions_through_jit.cc", {"main is_caught work_and_throw": 0.35}),
    Hazard("exec_with_empty_env.c", {"main work": 0.2}, counts="none"),
    Hazard("fakes_the_clock.c", {"main work": 0.2}),
    Hazard("fills_address_space.c", {"main when_full work": 0.2}, threaded=True),
    Hazard("forbids_cycle_counter.c", {"main without_clocks churn": 0.1}),
    Hazard("fork_in_threads.c", {"main allocate churn": 0.25}, ["allocate churn", "main work"], counts="some",
           threaded=True),
    Hazard("forks_in_handler.c", {"main work": 0.2}),
    Hazard("forks_in_loader_callback.c", {"main fork_here fork_and_work work": 0.15,
                                          "main fork_beside_callback fork_and_work work": 0.15},
           counts="some", threaded=True),
    Hazard("forks_without_handlers.c", {"main by_underscore_fork work": 0.1, "main by_system_call work": 0.1},
           counts="some"),
    Hazard("frees_in_fork_handler.c", {"main work": 0.1}, counts="some"),
    Hazard("handlers_on_alternate_stack.c", {"main run with_alternate_stack work_in_handler work": 0.2,
                                             "main run without_alternate_stack work": 0.15}, threaded=True),
    Hazard("interrupts_coroutines.c", {"run_coroutine work_in_handler spin": 0.2},
           allocates=["run_coroutine work_in_handler work"]),
    Hazard("jit_code.c", {"churn": 0.08}),
    Hazard("loads_cxx_plugin.c", {"main count_catches fail_after churn": 0.25},
           plugins={".so": ("throwing_plugin.cc",)}),
    Hazard("locks_in_loader_callback.c", {"main while_loader_is_locked work": 0.2,
                                          "main list_objects take_lock work": 0.1}, threaded=True),
    Hazard("longjmp_from_handler.c", {"main search_briefly search spin": 0.2}, ["main churn"]),
    Hazard("main_thread_exits_first.c", {"main carry_on work": 0.15, "main carry_on late_plugin_work work": 0.15},
           plugins=OWN_PLUGIN, counts="some", threaded=True),
    Hazard("malloc_contracts.c", {"main": 0.3}, ["main check_alignment", "main check_resizing"]),
    Hazard("migrating_coroutines.c", {"run_coroutine yield_below churn": 0.35}, threaded=True),
    Hazard("operator_new_forms.cc", {"main give_up_on_third_call churn": 0.15}),
    Hazard("owns_every_signal.c", {"main while_handling work": 0.15, "main while_ignoring work": 0.15,
                                   "main while_blocking work": 0.15}),
    Hazard("owns_sigprof.c", {"main work": 0.45}),
    Hazard("reads_auxiliary_vector.c", {"main work": 0.1}),
    Hazard("resets_all_signals.c", {"main work": 0.35}),
    Hazard("reuses_plugin_address.c", {"main use_apple apple work": 0.2, "main use_lemon lemon work": 0.2},
           plugins={".apple.so": (None, "-DPLUGIN=apple", "-DFRAME_SIZE=512"),
                    ".lemon.so": (None, "-DPLUGIN=lemon", "-DFRAME_SIZE=2048")}, counts="some"),
    Hazard("sets_ids_in_threads.c", {"main stay_busy work": 0.2}, threaded=True),
    Hazard("sets_strict_umask.c", {"main in_child work": 0.1}, counts="none"),
    Hazard("sigwait_all_signals.c", {"main serve work": 0.15, "main work": 0.35}, threaded=True),
    Hazard("sleeps_without_retry.c", {"main compute churn": 0.2}, threaded=True),
    Hazard("small_thread_stacks.c", {"main work_over_buffer work": 0.4}, threaded=True),
    Hazard("spawns_children.c", {"main work": 0.3}),
    Hazard("stays_single_threaded.c", {"main work_alone work": 0.4}, counts="some"),
    Hazard("thread_churn.c", {"main live_briefly work": 0.02}, ["main live_briefly work", "destroy churn"],
           threaded=True),
    Hazard("threads_started_by_libc.c", {"on_timer work": 0.3}, threaded=True),
    Hazard("tight_limits.c", {"main serve work": 0.1, "main work": 0.4}, threaded=True),
    Hazard("tiny_alternate_stack.c", {"main work": 0.2}),
    Hazard("ucontext_coroutines.c", {"take_turns churn": 0.3}),
]
BY_NAME = {hazard.name: hazard for hazard in HAZARDS}
