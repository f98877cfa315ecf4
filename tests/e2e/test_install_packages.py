"""scripts/install-packages, on a PATH whose package tools only write down what they were asked."""
import shutil
from pathlib import Path

import pytest

from harness import ROOT, run


@pytest.fixture(autouse=True)
def bare_path():
    Path("bin").mkdir()
    for tool in "awk cut dirname env fold grep sed tr xargs echo".split():
        Path("bin", tool).symlink_to(shutil.which(tool))


def install(*groups, status=0, **fakes):
    for name, script in fakes.items():
        fake = Path("bin", name.replace("_", "-"))
        fake.write_text(f"#!/bin/sh\n{script}\n")
        fake.chmod(0o755)
    return run(ROOT / "scripts/install-packages", *groups, status=status, env={"PATH": Path("bin").absolute()})


def debian(uid, installed=""):
    return dict(id=f"echo {uid}", dpkg_query=f"echo '{installed}'", apt_get='echo "apt-get $*"',
                sudo='echo sudo; exec "$@"')


def test_installs_what_is_missing_and_says_so():
    result = install("demo", **debian(0, "config-files sqlite3 "))
    assert "Installing missing packages: sqlite3" in result.stderr
    assert result.stdout.endswith("install -y --no-install-recommends sqlite3\n")
    assert "sudo" not in result.stdout


@pytest.mark.parametrize("package, status", [("libc++1-14", 0), ("libc++-14-dev", 1), ("chromium", 1)])
def test_removes_nothing_but_a_runtime_that_it_replaces(package, status):
    apt_get = f'[ "$1" != --simulate ] || echo "Remv {package} [1]"; echo "apt-get $*"'
    result = install("demo", status=status, **debian(0) | {"apt_get": apt_get})
    assert ("install -y" in result.stdout, f"would remove {package}." in result.stderr) == (not status, bool(status))


def test_uses_sudo_when_not_root():
    assert install("demo", **debian(1000)).stdout.startswith("sudo\n")


@pytest.mark.parametrize("installed", ["installed sqlite3 ", "installed other one (= 1), sqlite3 (= 3)"])
def test_does_nothing_when_nothing_is_missing(installed):
    result = install("demo", **debian(1000, installed))
    assert result.stdout + result.stderr == ""


def test_command_on_the_path_does_instead_of_its_package():
    assert "rustc" not in install("check", rustc=":", **debian(0)).stdout


def test_failure_gives_the_command_to_run():
    assert "apt-get install sqlite3" in install("demo", status=1, **debian(1000) | {"sudo": "exit 1"}).stderr


def test_names_the_packages_where_there_is_no_apt():
    assert {"libunwind-dev", "libdw-dev", "sqlite3"} <= set(install("build", "demo").stderr.split())
