"""Addresses get their true functions, inlined calls and lines, and names that people can read."""
import functools
import os
import re
from pathlib import Path

import pytest
from harness import CLANGXX, PROGRAMS, USE_LLD, build, run
from symbolizing import address_of, ask, identity, llvm_chains, some_code_addresses, symbols

LIBC = "/lib/x86_64-linux-gnu/libc.so.6"
BUILDS = {
    "gcc": ("names.cc", "g++"),
    "gcc dwarf-4": ("names.cc", "g++", "-gdwarf-4", "-no-pie"),
    "gcc lto": ("names.cc", "g++", "-flto"),
    "gcc split": ("names.cc", "g++", "-gsplit-dwarf"),
    "clang": ("names.cc", CLANGXX),
    "clang lto": ("names.cc", CLANGXX, "-flto", *USE_LLD),
    "clang lines only": ("names.cc", CLANGXX, "-gline-tables-only"),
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


def in_demanglers_words(name):
    """Of a name in gcc's DWARF."""
    return re.sub(r"<(lambda\(.*?\))>", r"{\1}", name).replace("long unsigned int", "unsigned long").replace(
        "long int", "long").replace("{anonymous}", "(anonymous namespace)")


def name_differences(path, chains, their_chains):
    """LLVM gives the plain name where there is no linkage name, and any of the symbols of merged functions."""
    starts = {name: address for name, address, _ in symbols(path)}
    pairs = {(ours.mangled, ours.full, ours.start, theirs["FunctionName"])
             for chain, their_chain in zip(chains, their_chains) for ours, theirs in zip(chain, their_chain)}
    unlike = [(full, theirs) for mangled, full, start, theirs in pairs
              if plain_symbol(mangled) != plain_symbol(theirs) and in_demanglers_words(theirs) not in full
              and starts.get(theirs) != start]
    demangled = run("c++filt", "--no-verbose", input="".join(f"{theirs}\n" for _, theirs in unlike)).stdout.splitlines()
    return [(full, theirs) for (full, _), theirs in zip(unlike, demangled) if full.split("::<")[0] not in theirs]


def with_parts_rejoined(chain):
    """Where gcc split a function and inlined the part back, LLVM shows a call of itself from its declaration."""
    def declaration(frame):
        return frame["StartFileName"], frame["StartLine"]

    def calls_own_part(frame, callee):
        same_name = frame is chain[0] or frame["FunctionName"] == callee["FunctionName"]  # the first has its symbol's
        return same_name and declaration(frame) == declaration(callee) and 0 < frame["Line"] == frame["StartLine"]

    return [frame for frame, callee in zip(chain, chain[1:]) if not calls_own_part(frame, callee)] + chain[-1:]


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
    if variant.startswith("gcc"):
        theirs = [with_parts_rejoined(chain) for chain in theirs]
    assert line_differences(addresses, ours, theirs) == []
    assert name_differences(path, ours, theirs) == []


def libc_debug_file():
    build_id = identity(LIBC)[1]
    return f"/usr/lib/debug/.build-id/{build_id[:2]}/{build_id[2:]}.debug"


def test_a_function_is_inlined_into_itself_only_by_recursion():
    def most_frames(path, table, symbol, name):
        [(start, size)] = {(start, size) for each, start, size in symbols(table) if each == symbol}
        chains = ask(path, range(start, start + size)).answers
        return max([frame.name for frame in chain].count(name) for chain in chains)

    assert most_frames(LIBC, libc_debug_file(), "__libc_read", "read") == 1
    with open("fib.c", "w") as source:
        source.write("long fib(long n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }")
    run("gcc", "-O2", "-g", "-shared", "fib.c", "-o", "fib.so")
    assert most_frames(os.path.abspath("fib.so"), "fib.so", "fib", "fib") > 1


def test_lines_of_libc_agree_with_llvm():
    addresses = some_code_addresses(libc_debug_file(), 4000)
    theirs = [with_parts_rejoined(chain) for chain in llvm_chains(libc_debug_file(), addresses)]
    assert line_differences(addresses, ask(LIBC, addresses).answers, theirs) == []


@pytest.mark.parametrize("options", [(), ("-s",)], ids=["dwarf", "symbols"])
@pytest.mark.parametrize("variant", ["gcc", "gcc lto", "clang", "clang lines only"])
def test_names_are_as_short_as_tells_functions_apart(variant, options):
    names = functions(program(variant), *options)
    assert {"main", "haunt", "has_cold_part", "zoo::Bowl::operator<", "zoo::feed(int)", "zoo::feed(std::string const&)",
            "zoo::weigh<int>", "zoo::weigh<double>"} <= names.keys()
    assert names["haunt"].full == "(anonymous namespace)::haunt(zoo::Animal const&, unsigned long)"


@pytest.mark.parametrize("options", [(), ("-s",), ("-f",)])
@pytest.mark.parametrize("variant", ["gcc", "clang", "rustc"])
def test_different_functions_never_share_a_name(variant, options):
    pairs = {(frame.id, frame.name) for chain in all_chains(program(variant), *options) for frame in chain}
    assert len(pairs) == len(dict(pairs)) == len({name for _, name in pairs}) > 20


def test_two_lambdas_of_one_function_stay_two():
    path = program("gcc")
    callers = [address for name, address, _ in symbols(path) if "_M_invoke" in name]
    assert len({chain[0].id for chain in ask(path, callers).answers}) == 2
    source = (PROGRAMS / "names.cc").read_text().splitlines()
    lambdas = [frame for name, frame in functions(path).items() if name.startswith("main::{lambda}")]
    assert [source[frame.declared_at - 1].strip()[:7] for frame in lambdas] == ["call([]"] * 2


def test_private_functions_are_spelled_as_the_demangler_has_them():
    """gcc gives these no linkage name in DWARF, so their symbols are an independent answer."""
    path = build("signatures.cc")
    starts = [address for name, address, _ in symbols(path, "t") if "6exotic" in name]
    spelled, demangled = ([chain[0].full for chain in ask(path, starts, *options).answers] for options in ((), ("-s",)))
    assert spelled == demangled and len(set(spelled)) == 20


def test_a_lambda_is_told_from_its_function_and_from_an_unnamed_type():
    names = functions(build("signatures.cc")).keys()
    assert {"Holder::{unnamed type}::touch", "main::{lambda}", "apply<main()::{lambda(long)}>",
            "apply<Functor>"} <= names


def test_full_names_are_kept_on_request():
    assert "zoo::Bowl::operator<(zoo::Bowl const&) const" in functions(program("gcc"), "-f")


@pytest.mark.parametrize("variant", ["rustc", "rustc v0"])
def test_rust_names_have_no_hash_and_no_trait(variant):
    assert {"names::main", "names::Parcel::weigh", "names::post<names::Letter>"} <= functions(program(variant)).keys()


@pytest.mark.parametrize("variant", ["gcc", "gcc lto", "gcc split", "clang"])
def test_a_function_inlined_twice_is_one_function_with_its_declaration(variant):
    chains = [chain for chain in all_chains(program(variant)) if chain[-1].name == "twice"]
    [(_, file, line)] = {(chain[-1].id, chain[-1].declared_in, chain[-1].declared_at) for chain in chains}
    assert {chain[-2].name for chain in chains} == {"main", "has_cold_part"}
    assert file == str(PROGRAMS / "names.cc")
    assert "void twice(" in (PROGRAMS / "names.cc").read_text().splitlines()[line - 1]


@pytest.mark.parametrize("options", [(), ("-s",)], ids=["dwarf", "symbols"])
def test_a_cold_part_belongs_to_its_function(options):
    path = program("gcc")
    start = address_of(path, "_Z13has_cold_parti")
    cold, hot = ask(path, [address_of(path, r"_Z13has_cold_parti\.cold"), start], *options).answers
    assert (cold[0].id, cold[0].name, cold[0].start) == (hot[0].id, "has_cold_part", start)


@pytest.mark.parametrize("flags", [["-g"], ["-g0"], ["-g0", *USE_LLD], ["-g0", "-flto"]])
def test_static_functions_of_one_name_stay_apart(flags):
    for name in "ab":
        Path(f"{name}.c").write_text(f"volatile int {name};\n"
                                     f"static __attribute__((noipa)) void step(void) {{ {name}++; }}\n"
                                     f"void run_{name}(void) {{ step(); }}\n")
    Path("main.c").write_text("void run_a(void), run_b(void); int main(void) { run_a(); run_b(); }\n")
    run("gcc", "-O2", *flags, "a.c", "b.c", "main.c")
    steps = [address for name, address, _ in symbols("a.out") if name.startswith("step")]
    names = {chain[0].name for chain in ask("a.out", steps).answers}
    assert names == ({"step", "step#2"} if "-flto" in flags else {"step (a.c)", "step (b.c)"})


@pytest.mark.parametrize("options", [(), ("-s",)], ids=["dwarf", "symbols"])
def test_the_public_alias_is_preferred(options):
    names = ["free", "malloc", "puts", "read", "printf", "pthread_mutex_lock", "__libc_start_main"]
    exported = {line.split()[2].split("@@")[0]: int(line.split()[0], 16)
                for line in run("nm", "-D", "--defined-only", LIBC).stdout.splitlines()}
    assert [chain[0].name for chain in ask(LIBC, [exported[name] for name in names], *options).answers] == names


@pytest.mark.parametrize("removed", [[], ["--remove-section=.eh_frame_hdr"]], ids=["search table", "none"])
def test_stripped_code_has_one_name_for_each_real_function(removed):
    path = program("gcc")
    run("strip", *removed, path, "-o", "bare")
    exported = run("nm", "-D", "--defined-only", "--just-symbols", "bare").stdout.split()
    parts = [(start, size) for name, start, size in symbols(path) if name not in exported]
    result = ask("bare", [at for start, size in parts for at in (start, start + size - 1)])
    assert [chain[0].name for chain in result.answers] == [f"bare+{start:#x}" for start, _ in parts for _ in "ab"]
    assert result.warning is None and "stripped" in result.advice
    assert ask(path, []).advice is None


@pytest.mark.parametrize("flags", [[], USE_LLD, ["-fcf-protection", "-Wl,-z,ibtplt"],
                                   ["-Wl,-z,now", "-no-pie"]])
def test_plt_stubs_are_named_as_objdump_names_them(flags):
    path = build("counts_signals.c", *flags)
    stubs = re.findall(r"^(\w+) <(\w+@plt)>:", run("objdump", "-d", path).stdout, re.MULTILINE)
    assert len(stubs) > 5
    assert [chain[0].name for chain in ask(path, [int(at, 16) + 5 for at, _ in stubs]).answers] == [n for _, n in stubs]
