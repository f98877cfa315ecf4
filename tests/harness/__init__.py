"""What the Python tests share: build a program, run it under the profiler, and read the report.

    profile = record(build("spin.c"), "argument", exact=True)
    assert profile.folded("bytes").own("make_nodes") == 4096
"""
from .folded import Folded
from .paths import BUILD, LIBRARY, PROF_REPORT, PROFRUN, PROGRAMS, ROOT
from .processes import run, started, wait_until
from .profiles import Profile, preload_env, profrun, record, report
from .programs import build

__all__ = ["BUILD", "Folded", "LIBRARY", "PROF_REPORT", "PROFRUN", "PROGRAMS", "Profile", "ROOT", "build",
           "preload_env", "profrun", "record", "report", "run", "started", "wait_until"]
