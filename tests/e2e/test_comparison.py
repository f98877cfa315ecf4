"""--base across rebuilds and repeated runs. test_text_views.py has its tables and --fail-if."""
import shutil
from pathlib import Path

import pytest
from harness import build, record, report, run
from text_tables import rows

STATIC = """#include <stdlib.h>
void *volatile kept_{name};
static void work(void) {{ kept_{name} = malloc({size}); }}
void {name}(void) {{ work(); }}
"""
LAMBDAS = """#include <cstdlib>
void *volatile kept;{gap}
int main()
{{
    [] {{ kept = malloc({first}); }}();
    [] {{ kept = malloc({second}); }}();
}}
"""


def record_sources(version, compiler, sources, *flags):
    folder = Path(version).absolute()
    folder.mkdir()
    for name, text in sources.items():
        (folder / name).write_text(text)
    run(compiler, "-g", *sources, *flags, "-o", "app", cwd=folder)
    return record(folder / "app", exact=True, output=f"{version}.prof.raw")


def changes(old, new):
    table = rows(new.report("--base", old.path, "--metric=bytes", "--width=0"), "COST CENTRE")
    return sorted(cells[1:3] for cells in table.values())


def test_static_functions_of_one_name_are_compared_apart():
    def version(name, first, second):
        return record_sources(name, "gcc", {"a.c": STATIC.format(name="a", size=first),
                                            "b.c": STATIC.format(name="b", size=second),
                                            "main.c": "void a(void), b(void); int main(void) { a(); b(); }"})

    old, new = version("old", 1000, 5000), version("new", 4000, 2000)
    assert changes(old, new) == [["1.00 kB", "4.00 kB"], ["5.00 kB", "2.00 kB"]]


def test_lambdas_are_compared_apart_though_their_lines_moved():
    old = record_sources("old", "g++", {"a.cc": LAMBDAS.format(gap="", first=1000, second=5000)})
    new = record_sources("new", "g++", {"a.cc": LAMBDAS.format(gap="\n", first=4000, second=2000)})
    assert changes(old, new) == [["1.00 kB", "4.00 kB"], ["5.00 kB", "2.00 kB"]]


def test_a_function_that_moved_to_another_file_is_the_same():
    main = "void a(void); int main(void) { a(); }"
    old = record_sources("old", "gcc", {"a.c": STATIC.format(name="a", size=1000), "main.c": main})
    new = record_sources("new", "gcc", {"b.c": STATIC.format(name="a", size=3000), "main.c": main})
    assert changes(old, new) == [["1.00 kB", "3.00 kB"]]


def two_builds(*flags):
    main = "void a(void); int main(void) { a(); }"
    return [record_sources(name, "gcc", {"a.c": STATIC.format(name="a", size=size), "main.c": main}, *flags, *own)
            for name, size, own in [("old", 1000, []), ("new", 3000, ["-falign-functions=512"])]]


def test_unnamed_code_of_two_builds_is_compared_as_one():
    old, new = two_builds("-s")
    assert changes(old, new) == [["1.00 kB", "3.00 kB"]]
    assert "[unnamed in app]" in new.report("--base", old.path)


@pytest.mark.parametrize("build_id, copy", [("sha1", shutil.copy), ("none", shutil.copy2)])
def test_a_base_whose_binary_was_rebuilt_gives_no_false_changes(build_id, copy):
    """A binary with no build id is known by its size and time, which copy2 keeps."""
    old, new = two_builds(f"-Wl,--build-id={build_id}")
    Path("kept").mkdir()
    copy("old/app", "kept")
    shutil.copy("new/app", "old/app")
    assert changes(old, new) == [["1.00 kB", "3.00 kB"]]
    assert "[all of app]" in new.report("--base", old.path)
    gate = "--base", old.path, "--fail-if=work:bytes>+300%", new.path
    assert "--debug-dir" in report(*gate, status=1).stderr.splitlines()[-1]
    assert "work" in report("--debug-dir=kept", *gate).stdout


def test_sums_over_unequal_numbers_of_runs_are_pointed_out():
    old, new = two_builds()
    assert "sums over 2 and 1 runs" in new.report("--base", old.path, "--base", new.path)
    assert "sums over" not in new.report("--base", old.path)


@pytest.mark.parametrize("seed", range(2, 6))
def test_another_sample_of_the_same_work_fails_no_build(seed):
    old, new = (record(build("compiler_like.c"), 300_000, 0.01, seed=n, output=f"{n}.prof.raw") for n in (1, seed))
    conditions = [f"--fail-if={metric}{change}" for metric in ("bytes", "allocs", "peak", "live")
                  for change in (">+0", "<-0")]
    report("--base", old.path, *conditions, new.path)
