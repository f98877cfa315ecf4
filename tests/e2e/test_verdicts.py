"""What --fail-if says when a condition holds."""
import re

import pytest
from harness import build, record, report


@pytest.mark.parametrize("exact", [False, True])
def test_a_verdict_marks_estimates_as_the_report_does(exact):
    old, new = (record(build("compiler_like.c"), tokens, 0.01, exact=exact, output=f"{tokens}.prof.raw")
                for tokens in (150_000, 300_000))
    conditions = (f"--fail-if={each}" for each in ("parse:bytes>+10%", "parse:bytes>1", "bytes>+10%", "bytes>1"))
    verdicts = report("--base", old.path, *conditions, new.path, status=3).stderr
    mark = "" if exact else "~"
    assert re.findall(r" (?:from|to) (~?)\d", verdicts) == [mark] * 3 + [""] * 3  # totals are counted
