"""Each hazard with all that is off by default turned on."""
import pytest

from hazards.catalog import BY_NAME, HAZARDS

EVERYTHING = dict(PROF_WAITS=1, PROF_RETAINERS=1, PROF_TIMELINE=1, PROF_RATE=2000, PROF_CENSUS_INTERVAL="1ms")
EXCEPT = {
    "dlopen_churn": dict(PROF_RATE=250),  # most of its time is the kernel's, which perf events do not see
    "fills_address_space": dict(PROF_RETAINERS=0),  # no memory is left to find them with
    "malloc_contracts": dict(PROF_RETAINERS=0),  # clearing its large blocks takes most of its time
    "thread_churn": dict(PROF_RATE=250),  # its threads end before a perf event's first period
}


@pytest.mark.parametrize("hazard", HAZARDS, ids=BY_NAME)
def test_program_is_undisturbed_and_recorded(hazard):
    hazard.check(exact=True, env=EVERYTHING | EXCEPT.get(hazard.name, {}))
