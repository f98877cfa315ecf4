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


def plain_symbol(symbol):
    """Without a clone's suffix, Rust's hash or instantiating crate, and the number of a constructor."""
    return re.sub(r"([CD])[0-5](?=[EIB])|17h[0-9a-f]{16}E$", r"\1", re.sub(r"\.(llvm|[a-z_]+)\b[.\w]*$", "", symbol))


def name_differences(path, chains, their_chains):
    """LLVM gives the plain name where there is no linkage name, and any of the symbols of merged functions."""
    starts = {name: address for name, address, _ in symbols(path)}
    pairs = {(ours.mangled, ours.full, ours.start, theirs["FunctionName"])
             for chain, their_chain in zip(chains, their_chains) for ours, theirs in zip(chain, their_chain)}
    unlike = [(full, theirs) for mangled, full, start, theirs in pairs
              if plain_symbol(mangled) != plain_symbol(theirs) and theirs not in full and starts.get(theirs) != start]
    demangled = run("c++filt", "--no-verbose", input="".join(f"{theirs}\n" for _, theirs in unlike)).stdout.splitlines()
    return [(full, theirs) for (full, _), theirs in zip(unlike, demangled) if full.split("::<")[0] not in theirs]


def line_differences(addresses, chains, their_chains):
    assert sum(len(chain) > 1 for chain in chains) > len(addresses) / 10
    ours = [[(frame.line and os.path.basename(frame.file), frame.line) for frame in chain] for chain in chains]
    theirs = [[(frame["Line"] and os.path.basename(frame["FileName"]), frame["Line"]) for frame in chain]
              for chain in their_chains]
    return [(hex(at), mine, other) for at, mine, other in zip(addresses, ours, theirs, strict=True) if mine != other]


@pytest.mark.parametrize("variant", BUILDS)
def test_functions_and_lines_agree_with_llvm(variant):
    path = program(variant)
    addresses = some_code_addresses(path, 4000)
    ours, theirs = ask(path, addresses).answers, llvm_chains(path, addresses)
    assert line_differences(addresses, ours, theirs) == []
    assert name_differences(path, ours, theirs) == []


def libc_debug_file():
    build_id = identity(LIBC)[1]
    return f"/usr/lib/debug/.build-id/{build_id[:2]}/{build_id[2:]}.debug"


def test_lines_of_libc_agree_with_llvm():
    addresses = some_code_addresses(libc_debug_file(), 4000)
    assert line_differences(addresses, ask(LIBC, addresses).answers, llvm_chains(libc_debug_file(), addresses)) == []
