"""C++20 and C++23: constraints, coroutines, modules and the newer library, as each compiler mangles them."""
import re
from pathlib import Path

import pytest
from harness import CLANGXX, USE_LLD, build, record, run
from symbolizing import ask, symbols

BUILDS = {
    "gcc": ["g++"],
    "gcc without dwarf": ["g++", "-g0"],
    "gcc lto compressed": ["g++", "-flto", "-gz"],
    "clang": [CLANGXX],
    "clang split compressed": [CLANGXX, "-gsplit-dwarf", "-gz", *USE_LLD],
}
COUNT = 101  # as in the program


def program(variant):
    compiler, *flags = BUILDS[variant]
    return build("names_modern.cc", *flags, compiler=compiler)


def bytes_by_site(path):
    return record(path, exact=True).folded("bytes", "--wrappers=fold")


@pytest.mark.parametrize("variant", BUILDS)
def test_each_kind_of_function_has_its_plain_name(variant):
    expected = {
        "constrained": COUNT, "with_clause": 4 * COUNT, "with_trailing_clause": 4 * (COUNT + 1),
        "abbreviated": 2 * COUNT, "by_value": 16, "Box::fill": 16 * COUNT, "Box::befriended": 16 * (COUNT + 2),
        "Widget::explicit_object": 4 * COUNT, "Widget::deduced_object": 8 * COUNT, "Widget::operator()": 4 * COUNT,
        "Widget::operator[]": 16 * COUNT, "walk [coroutine]": 16 * COUNT, "Walker::steps [coroutine]": 2 * COUNT,
        "private_walk [coroutine]": 4 * COUNT,
    }
    sites = bytes_by_site(program(variant))
    assert {name: sites.own(f"modern::{name}") for name in expected} == expected


@pytest.mark.parametrize("variant", BUILDS)
def test_the_librarys_allocations_belong_to_its_callers(variant):
    sites = bytes_by_site(program(variant))
    assert sites.own(re.compile("^(std::|__gnu_cxx::|_Z)")) == 0
    assert all(sites.own(f"modern::{name}") for name in ("ranges", "formats", "flat", "pools", "shares", "walk"))


def test_the_librarys_own_start_is_not_listed_as_a_wrapper():
    Path("plain.cc").write_text("char *volatile kept; int main() { kept = new char[10]; }")
    run("g++", "-O2", "-g", "plain.cc", "-o", "plain")
    assert "wrappers folded" not in record(Path("plain").absolute(), exact=True).report()


@pytest.mark.parametrize("variant", ["gcc", "clang"])
def test_all_that_ranges_and_flat_maps_allocate_has_a_type(variant):
    for function, types in ("ranges", {"modern::Point"}), ("flat", {"modern::Point", "int"}):
        profile = record(program(variant), exact=True)
        assert profile.folded("bytes", "--by=type", f"--focus=modern::{function}").names == types


@pytest.mark.parametrize("variant", BUILDS)
def test_no_name_stays_mangled_or_keeps_a_clause(variant):
    path = program(variant)
    addresses = [at for _, start, size in symbols(path) for at in range(start, start + size, 5)]
    names = {frame.name for chain in ask(path, addresses).answers for frame in chain}
    assert len(names) > 100
    assert [name for name in names if re.search(r"^_Z|^(auto|void) |\brequires\b|'lambda|friend\b", name)] == []


def test_what_is_attached_to_a_module_says_which():
    Path("zoo.cc").write_text("export module zoo.keeper;\n"
                              "export [[gnu::noipa]] void feed(char **dish) { *dish = new char[123]; }\n")
    Path("main.cc").write_text("import zoo.keeper;\nint main() { char *dish; feed(&dish); }\n")
    run("g++", "-std=c++23", "-fmodules", "-O2", "-g", "zoo.cc", "main.cc", "-o", "zoo")
    assert bytes_by_site(Path("zoo").absolute()).own("feed@zoo.keeper") == 123
