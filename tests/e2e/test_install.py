"""`make install` puts a working copy where it is told to, and nothing else."""
import shutil
from pathlib import Path

import pytest

from harness import BUILD, PROGRAMS, ROOT, Folded, build, run

INSTALLED = {"bin/prof-report", "bin/profrun", "lib/libprof.so", "include/prof.h", "share/man/man1/prof-report.1",
             "share/man/man1/profrun.1", "share/man/man5/prof.raw.5", "share/man/man7/libprof.7",
             "share/bash-completion/completions/prof-report", "share/bash-completion/completions/profrun"}


@pytest.fixture
def checkout():
    """A copy that the test may delete. It is built already, so make has little to do."""
    copy = Path("checkout").absolute()
    copy.mkdir()
    run("cp", "-a", *(ROOT / name for name in ("Makefile", "preload", "report", "scripts", "man")), copy)
    only_for_tests = shutil.ignore_patterns("tests", "sanitized", "bench", "fuzz", "tools", "demo")
    shutil.copytree(BUILD, copy / "build", ignore=only_for_tests)
    return copy


def files_under(directory):
    return {str(path.relative_to(directory)) for path in Path(directory).rglob("*") if not path.is_dir()}


def assert_works(bindir):
    assert "compute" in run(bindir / "profrun", build("ends_abruptly.c")).stderr
    folded = run(bindir / "prof-report", "--format=folded", "--metric=bytes", "ends_abruptly.prof.raw").stdout
    assert Folded(folded).inherited("main", "before_the_end", "hold") == 300000
    run(bindir / "prof-report", "-o", "page.html", "ends_abruptly.prof.raw")
    assert "before_the_end" in Path("page.html").read_text()


def test_installed_copy_works_with_the_checkout_deleted(checkout, tmp_path):
    prefix = tmp_path / "prefix"
    run("make", "-C", checkout, "install", f"PREFIX={prefix}")
    shutil.rmtree(checkout)
    assert files_under(prefix) == INSTALLED
    assert_works(prefix / "bin")
    run("g++", "-std=c++23", "-fsyntax-only", f"-I{prefix}/include", PROGRAMS / "shapes.cc")


def test_staged_copy_works_once_it_is_moved_into_place(checkout, tmp_path):
    prefix, stage = tmp_path / "prefix", tmp_path / "the stage"
    run("make", "-C", checkout, "install", f"PREFIX={prefix}", f"LIBDIR={prefix}/lib/multiarch", f"DESTDIR={stage}")
    assert not prefix.exists()
    Path(f"{stage}{prefix}").rename(prefix)
    assert not files_under(stage)
    shutil.rmtree(checkout)
    assert (prefix / "lib/multiarch/libprof.so").exists()
    assert_works(prefix / "bin")


def test_profrun_works_through_a_symlink_and_under_a_prefix_with_a_space(checkout, tmp_path):
    run("make", "-C", checkout, "install", f"PREFIX={tmp_path}/my programs")
    shutil.rmtree(checkout)
    Path("links").mkdir()
    for name in "profrun", "prof-report":
        Path("links", name).symlink_to(tmp_path / "my programs/bin" / name)
    assert_works(tmp_path / "links")


def test_uninstall_removes_all_of_it(checkout, tmp_path):
    run("make", "-C", checkout, "install", f"DESTDIR={tmp_path}/stage")
    assert files_under("stage/usr/local") == INSTALLED
    run("make", "-C", checkout, "uninstall", f"DESTDIR={tmp_path}/stage")
    assert not files_under("stage")


def test_make_and_make_install_install_no_packages():
    commands = run("make", "-C", ROOT, "--dry-run", "--always-make", "all", "install").stdout
    assert "libprof.so" in commands
    assert "install-packages" not in commands and "apt-get" not in commands
