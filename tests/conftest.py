import os

import pytest

pytest.register_assert_rewrite("harness")


@pytest.fixture(autouse=True)
def clean_surroundings(tmp_path, monkeypatch):
    """Every test starts in an empty directory of its own, with none of the developer's settings."""
    monkeypatch.chdir(tmp_path)
    for name in list(os.environ):
        if name.startswith(("PROF_", "DEBUGINFOD_", "MAKE")) or name in ("LD_PRELOAD", "MFLAGS", "COLUMNS"):
            monkeypatch.delenv(name)
