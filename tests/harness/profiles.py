"""Records profiles and reads them, through the interfaces that users have."""
import dataclasses
import subprocess
from pathlib import Path

import pytest

from .folded import Folded
from .paths import LIBRARY, PROF_REPORT, PROFRUN
from .processes import run

each_mode = pytest.mark.parametrize("exact", [False, True], ids=["default", "exact"])


def report(*arguments, **options):
    """Runs prof-report. Options are run()'s."""
    return run(PROF_REPORT, *arguments, **options)


def profrun(*arguments, **options):
    """Runs profrun. Options are run()'s."""
    return run(PROFRUN, *arguments, **options)


@dataclasses.dataclass
class Profile:
    path: Path
    process: subprocess.CompletedProcess = None  # the run that wrote it

    def report(self, *arguments):
        """What prof-report prints for it."""
        return report(*arguments, self.path).stdout

    def prose(self):
        """The text report and its warnings on one line, so that a phrase is found wherever it was wrapped."""
        result = report(self.path)
        return " ".join((result.stdout + result.stderr).split())

    def folded(self, metric, *arguments):
        return Folded(self.report("--format=folded", f"--metric={metric}", *arguments))


def preload_env(**settings):
    """The environment of a profiled run: census_interval="5ms" becomes PROF_CENSUS_INTERVAL=5ms, and True 1."""
    return {"LD_PRELOAD": LIBRARY} | {f"PROF_{name.upper()}": int(value) if isinstance(value, bool) else value
                                      for name, value in settings.items()}


def record(program, *arguments, status=0, input=None, env=None, **settings):
    """Runs the program in the current directory under LD_PRELOAD. Settings are preload_env()'s."""
    process = run(program, *arguments, status=status, input=input, env=preload_env(**settings) | (env or {}))
    return Profile(Path(settings.get("output", f"{Path(program).name}.prof.raw")).absolute(), process)


def only_warning(process):
    """Asserts that the library printed one line, and the program none, on stderr; returns it."""
    assert process.stderr.startswith("libprof: ") and process.stderr.count("\n") == 1, process.stderr
    return process.stderr
