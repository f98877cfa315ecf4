import pytest

from harness import each_mode
from soak.real_programs import QUICK, SCENARIOS


@each_mode
@pytest.mark.parametrize("name", [name for name in SCENARIOS if name not in QUICK])
def test_real_program_gives_the_same_results_and_is_recorded(name, exact):
    SCENARIOS[name].check(exact)
