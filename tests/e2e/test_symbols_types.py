"""Classes from vtables, variables from addresses, and types from the functions that allocate them."""
import re
from pathlib import Path

import pytest
from harness import CLANGXX, USE_LLD, build, run
from symbolizing import address_of, ask, symbols


def printed_vtables(path):
    """{address: class}, as the program itself finds them."""
    start = re.search(r"^(\w+) . __executable_start", run("nm", path).stdout, re.MULTILINE)[1]
    lines = (line.split(" ", 1) for line in run(path).stdout.splitlines())
    return {int(start, 16) + int(offset, 16): name for offset, name in lines}


@pytest.mark.parametrize("flags", [
    ["-pie"], ["-no-pie", "-fno-pie"], USE_LLD, ["-fPIC", "-rdynamic"], ["-static-libstdc++"],
    ["-Wl,-z,pack-relative-relocs"],
], ids=" ".join)
def test_a_vtable_names_its_class_in_a_stripped_program(flags):
    path = build("names.cc", "-O0", "-g0", *flags)
    classes = printed_vtables(path)
    run("strip", path, "-o", "bare")
    assert len(classes) == 4
    assert ask("bare", classes, kind="v").answers == list(classes.values())


def test_without_rtti_only_a_symbol_names_the_class():
    path = build("names.cc", "-O0", "-g0", "-fno-rtti")
    classes = printed_vtables(path)
    run("strip", path, "-o", "bare")
    assert ask(path, classes, kind="v").answers == list(classes.values())
    assert ask("bare", classes, kind="v").answers == [None] * len(classes)


def test_other_data_is_no_vtable():
    path = build("names.cc")
    run("strip", path, "-o", "bare")
    vtables = [range(start, start + size + 1) for name, start, size in symbols(path, "dDvV") if name.startswith("_ZTV")]
    end = max(start for _, start, _ in symbols(path, "bB"))
    elsewhere = [at for at in range(0, end, 8) if not any(at in vtable for vtable in vtables)]
    assert set(ask("bare", elsewhere, kind="v").answers) == {None}


def test_variables_are_named_up_to_their_last_byte():
    path = build("names.cc")
    times = address_of(path, ".*feeding_times.*", "bB")
    assert ask(path, [times, times + 63, 0], kind="d").answers == ["zoo::feeding_times", "zoo::feeding_times", None]
    assert ask(path, [0, 31, 32], kind="t").answers == ["per_thread", "per_thread", None]


def allocated_types(path, callee, *options):
    """What the frames say at each call of `callee`, read from the leaf up as the model does."""
    calls = re.findall(rf"^ *(\w+):.*\bcall .*<{callee}", run("objdump", "-d", path).stdout, re.MULTILINE)
    found = set()
    for chain in ask(path, [int(call, 16) for call in calls], *options).answers:
        found.add(next((frame.type for frame in reversed(chain) if frame.type or not frame.plumbing), None))
    return found - {None}


@pytest.mark.parametrize("compiler", ["g++", CLANGXX])
def test_cxx_allocators_name_their_type(compiler):
    types = allocated_types(build("names.cc", compiler=compiler), "_Zn[wa]m")
    assert {"zoo::Bowl", "float", "int", "shared zoo::Bowl",
            "std::_Rb_tree_node<std::pair<std::string const, std::vector<int>>>"} <= types
    assert not types & {"zoo::Cat", "Ghost"}


@pytest.mark.parametrize("method", ["reserve(size_t)", "resize(size_t)", "push_back(const T &)"])
def test_without_dwarf_only_types_with_no_constructor_are_named(method):
    instances = (f"template void std::vector<{type}>::{method.replace('T', type)};\n" for type in ("int", "Bowl"))
    Path("grow.cc").write_text(f"#include <vector>\nstruct Bowl {{ long depth; }};\n{''.join(instances)}")
    run("g++", "-std=c++23", "-O2", "-g", "-shared", "-fPIC", "grow.cc", "-o", "grow.so")
    assert allocated_types("grow.so", "_Zn[wa]m") == {"int", "Bowl"}
    assert allocated_types("grow.so", "_Zn[wa]m", "-s") == {"int"}


@pytest.mark.parametrize("flags", [[], ["-Csymbol-mangling-version=v0"]])
def test_rust_boxes_and_vectors_name_their_type_and_never_a_placeholder(flags):
    path = build("names.rs", "-O", *flags, compiler="rustc")
    addresses = [at for name, start, size in symbols(path) if "5names" in name for at in range(start, start + size)]
    types = {(frame.name.split("<")[0], frame.type) for chain in ask(path, addresses).answers for frame in chain}
    assert any(name.startswith("alloc::boxed::Box") and type == "names::Parcel" for name, type in types)
    assert any(name.startswith("alloc::vec::Vec") and type == "names::Letter" for name, type in types)
    assert not {type for _, type in types} & {"T", "alloc::alloc::Global"}
