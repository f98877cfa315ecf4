"""The threaded hazards over and over, half of the runs in each mode. SOAK_RUNS changes how often."""
import os

import pytest

from hazards.catalog import HAZARDS

RUNS = int(os.environ.get("SOAK_RUNS", 100))


@pytest.mark.parametrize("hazard", [hazard for hazard in HAZARDS if hazard.threaded], ids=lambda hazard: hazard.name)
@pytest.mark.parametrize("run", range(RUNS))
def test_threaded_hazard(hazard, run):
    hazard.check(exact=run % 2 == 1)
