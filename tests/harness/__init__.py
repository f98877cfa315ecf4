"""What the Python tests share: build a program, run it under the profiler, and read the report.

    profile = record(build("spin.c"), "argument", exact=True)
    assert profile.folded("bytes").own("make_nodes") == 4096
"""
from .folded import Folded
from .paths import BUILD, LIBRARY, NODE_MODULES, PROF_REPORT, PROFRUN, PROGRAMS, ROOT
from .processes import run, started, wait_until
from .profiles import Profile, preload_env, profrun, record, report
from .programs import build, hp2ps

__all__ = ["BUILD", "Folded", "LIBRARY", "NODE_MODULES", "PROF_REPORT", "PROFRUN", "PROGRAMS", "Profile", "ROOT",
           "build", "hp2ps", "preload_env", "profrun", "record", "report", "run", "started", "wait_until"]
