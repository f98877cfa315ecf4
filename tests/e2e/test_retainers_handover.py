"""--retainers, when a thread has been created and has not run yet."""
import os

from harness import build, record


def test_the_argument_of_a_new_thread_is_not_lost():
    for _ in range(10):  # on one core, main mostly exits first
        profile = record("taskset", "-c", min(os.sched_getaffinity(0)), build("hands_over.c"), retainers=True)
        lost = profile.folded("lost")
        assert lost.inherited("hand_over") == 7000
