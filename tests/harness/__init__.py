"""What the Python tests share: build a program, run it under the profiler, and read the report.

    profile = record(build("spin.c"), "argument", exact=True)
    assert profile.folded("bytes").own("make_nodes") == 4096
"""
from .folded import Folded
from .paths import BUILD, LIBRARY, NODE_MODULES, PROF_REPORT, PROFRUN, PROGRAMS, ROOT
from .processes import max_rss, run, started, wait_until, with_settings
from .profiles import Profile, each_mode, only_warning, preload_env, profrun, record, report
from .programs import CLANG, CLANGXX, LLVM_SYMBOLIZER, USE_LLD, build, hp2ps, redis_server
