"""Addresses get their true functions, inlined calls and lines, and names that people can read."""
import collections
import functools
import os
import re

import pytest
from harness import PROGRAMS, build, run
from symbolizing import address_of, ask, identity, llvm_chains, some_code_addresses, symbols

LIBC = "/lib/x86_64-linux-gnu/libc.so.6"
BUILDS = {
    "gcc": ("names.cc", "g++"),
    "gcc dwarf-4": ("names.cc", "g++", "-gdwarf-4", "-no-pie"),
    "gcc lto": ("names.cc", "g++", "-flto"),
    "gcc split": ("names.cc", "g++", "-gsplit-dwarf"),
    "clang": ("names.cc", "clang++"),
    "clang lto": ("names.cc", "clang++", "-flto", "-fuse-ld=lld"),
    "clang lines only": ("names.cc", "clang++", "-gline-tables-only"),
    "rustc": ("names.rs", "rustc", "-O"),
    "rustc v0": ("names.rs", "rustc", "-O", "-Csymbol-mangling-version=v0"),
}


def program(variant):
    source, compiler, *flags = BUILDS[variant]
    return build(source, *flags, compiler=compiler)


@functools.cache
def all_chains(path, *options):
    """The distinct answers for every third byte of the program's own functions."""
    own = [each for each in symbols(path) if not re.match("_R.*(3std|4core|gimli|addr2line)", each[0])]
    return ask(path, [at for _, start, size in own for at in range(start, start + size, 3)], *options).answers


def functions(path, *options):
    return {frame.name: frame for chain in all_chains(path, *options) for frame in chain}


def same_function(ours, theirs):
    """LLVM gives the plain name where there is no linkage name, and the symbol of a clone or of one constructor."""
    def plain(symbol):
        return re.sub(r"([CD])[0-5](?=[EI])", r"\1", symbol.split(".")[0])
    if plain(ours.mangled) == plain(theirs) or theirs in ours.full:
        return True
    return ours.full.split("::<")[0].replace(" ", "") in demangled(theirs.split(".")[0])


@functools.cache
def demangled(symbol):
    return re.sub(r"\[[0-9a-f]+\]| ", "", run("c++filt", symbol).stdout)


def differences(path, addresses, debug_file=None, names=True):
    chains = ask(path, addresses).answers
    assert sum(len(chain) > 1 for chain in chains) > len(addresses) / 10
    found = []
    for address, ours, theirs in zip(addresses, chains, llvm_chains(debug_file or path, addresses), strict=True):
        our_lines = [(frame.line and os.path.basename(frame.file), frame.line) for frame in ours]
        their_lines = [(frame["Line"] and os.path.basename(frame["FileName"]), frame["Line"]) for frame in theirs]
        if our_lines != their_lines:
            found.append((hex(address), our_lines, their_lines))
        elif names:
            found += [(hex(address), mine.mangled, other["FunctionName"]) for mine, other in zip(ours, theirs)
                      if not same_function(mine, other["FunctionName"])]
    return found


@pytest.mark.parametrize("variant", BUILDS)
def test_functions_and_lines_agree_with_llvm(variant):
    path = program(variant)
    assert differences(path, some_code_addresses(path, 4000)) == []


def test_lines_of_libc_agree_with_llvm():
    build_id = identity(LIBC)[1]
    debug_file = f"/usr/lib/debug/.build-id/{build_id[:2]}/{build_id[2:]}.debug"
    assert differences(LIBC, some_code_addresses(debug_file, 4000), debug_file, names=False) == []
