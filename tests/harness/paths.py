from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = ROOT / "tests/programs"
BUILD = ROOT / "build"
LIBRARY = BUILD / "libprof.so"
PROF_REPORT = BUILD / "prof-report"
PROFRUN = BUILD / "profrun"
NODE_MODULES = ROOT / "tests/node_modules"
