"""The right binary and debug files are found wherever they may be, and a wrong one is never used."""
import http.server
import os
import re
import shutil
import threading
from pathlib import Path

import pytest
from harness import CLANGXX, build, run
from symbolizing import address_of, ask, identity, symbols


class Program:
    """./bin/app, with what a profile would have recorded of it."""

    def __init__(self, *flags, strip=False):
        self.original = build("names.cc", "-Wl,--build-id", *flags)
        self.path = placed("bin/app")
        shutil.copy(self.original, self.path)
        self.address = address_of(self.path, "_Z13has_cold_parti")
        if strip:
            run("strip", self.path)
        self.identity = identity(self.path)

    def write_debug_file(self, path, *options):
        run("objcopy", "--only-keep-debug", *options, self.original, placed(path))

    def by_build_id(self, folder):
        return f"{folder}/.build-id/{self.identity[1][:2]}/{self.identity[1][2:]}.debug"

    def knows(self, *options, env=None):
        """How much is known of a function: "lines", "names" or "offsets". Keeps the warning."""
        result = ask(self.identity, [self.address], *options, env=env)
        self.warning, frame = result.warning, result.answers[0][0]
        assert frame.name in ("has_cold_part", f"app+{self.address:#x}")
        return "lines" if frame.line else "names" if frame.name == "has_cold_part" else "offsets"


def placed(path):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    return Path(path).absolute()


@pytest.mark.parametrize("compression", ["none", "zlib", "zlib-gnu", "zstd"])
def test_a_debug_file_is_found_by_build_id(compression):
    program = Program(strip=True)
    program.write_debug_file(program.by_build_id("debug"), f"--compress-debug-sections={compression}")
    assert program.knows() == "offsets"
    assert program.knows("-d", "debug") == "lines"
    assert program.knows("-d", "debug", "-s") == "names"


def link_packed():
    run("objcopy", "--strip-debug", "--add-gnu-debuglink=packed.debug", "plain", "packed")


def overwrite_packed(section, share, data):
    table = run("readelf", "-SW", "packed.debug").stdout
    offset, size = re.search(rf"{section} +\w+ +\w+ (\w+) (\w+)", table).groups()
    with open("packed.debug", "r+b") as file:
        file.seek(int(offset, 16) + int((int(size, 16) - len(data)) * share))
        file.write(data)


def build_many_units(*flags):
    """Each unit takes several steps to unpack, and the first inlines a function of the last if it can."""
    for number in range(4):
        types = "".join(f"struct s{number}_{i} {{ int a, b, c; }} v{number}_{i};\n" for i in range(3000))
        Path(f"unit{number}.c").write_text(
            f"{types}extern volatile int sink; int leaf(int);\n"
            f"__attribute__((noinline, used)) int work{number}(int n) {{ return sink = leaf(n) * {number + 2}; }}\n")
    Path("last.c").write_text("volatile int sink; int leaf(int n) { return sink + n; } int main(void) { return 0; }")
    run("gcc", "-O2", "-g", "-Wl,--build-id", *flags, *sorted(Path().glob("unit*.c")), "last.c", "-o", "plain")
    run("objcopy", "--only-keep-debug", "--compress-debug-sections=zlib", "plain", "packed.debug")
    link_packed()
    return [address for number in range(4) for name, start, size in symbols("plain") if name == f"work{number}"
            for address in range(start, start + size)]


@pytest.mark.parametrize("flags", [[], ["-gdwarf-4"], ["-gdwarf64"], ["-flto"]])
def test_units_that_are_unpacked_on_demand_give_the_same_answers(flags):
    addresses = build_many_units(*flags)
    for order in addresses, addresses[::-1]:
        expected, packed = ask("plain", order), ask("packed", order)
        assert packed.warning is None and all(chain[-1].line for chain in expected.answers)
        assert packed.answers == expected.answers
    assert any(chain[-1].name == "leaf" for chain in packed.answers) == ("-flto" in flags)


def test_damage_in_a_later_unit_is_told_when_it_is_reached():
    addresses = build_many_units()
    overwrite_packed(".debug_info", 7 / 8, b"\xff" * 4096)
    link_packed()
    early, late = ask("packed", addresses[:1]), ask("packed", addresses[-1:])
    assert early.warning is None and early.answers[0][0].line
    assert "is damaged" in late.warning and late.answers[0][0].name == "work3"


@pytest.mark.parametrize("section", [".debug_info", ".debug_line"])
def test_damage_that_only_a_checksum_shows_is_told_at_the_first_unit(section):
    addresses = build_many_units()
    overwrite_packed(section, 1, b"oops")
    early = ask("packed", addresses[:1])
    assert "is damaged" in early.warning
    assert (early.answers[0][0].name, early.answers[0][0].line) == ("work0", 0)


TANGLED = """
    .globl main; .type main, @function
main: ret
    .size main, 1
    .section .debug_abbrev
    .byte 1, 0x11, 1, 0x11, 0x01, 0x12, 0x0b, 0, 0  # a unit with children: low_pc, high_pc
    .byte 2, 0x39, 1, 0x01, 0x13, 0, 0              # a namespace with children: sibling
    .byte 0
    .section .debug_info
unit: .long end - unit - 4; .short 4; .long 0; .byte 8
    .byte 1; .quad main; .byte 1
    .rept 100
    .byte 2; .long . + 4 - unit
    .endr
    .fill 101, 1, 0
end:
"""


def test_entries_whose_children_are_also_their_siblings_are_walked_once():
    Path("tangled.s").write_text(TANGLED)
    run("gcc", "-Wa,--noexecstack", "tangled.s", "-o", "tangled")
    assert ask("tangled", [address_of("tangled", "main")]).answers[0][0].name == "main"


@pytest.mark.parametrize("flags", [[], ["-Wl,--build-id=none"]])
@pytest.mark.parametrize("place", ["bin/info", "bin/.debug/info", "debug/info"])
def test_a_debug_file_is_found_by_its_link_and_checked(place, flags):
    program = Program(*flags, strip=True)
    program.write_debug_file(place)
    run("objcopy", f"--add-gnu-debuglink={place}", program.path)
    program.identity = identity(program.path)
    assert program.knows("-d", "debug") == "lines"
    shutil.copy(build("names.cc", "-O0", "-g0", "-pie"), place)
    assert program.knows("-d", "debug") == "offsets"


def test_an_unstripped_copy_serves_as_the_debug_file():
    program = Program(strip=True)
    shutil.copy(program.original, placed("debug/app"))
    assert program.knows("-d", "debug") == "lines"


def test_minidebuginfo_gives_names():
    program = Program(strip=True)
    program.write_debug_file("mini")
    run("strip", "--strip-debug", "mini")
    run("xz", "mini")
    run("objcopy", "--add-section", ".gnu_debugdata=mini.xz", program.path)
    assert program.knows() == "names"


def test_what_dwz_moved_is_found_or_missed_aloud():
    program = Program()
    shutil.copy(program.path, "twin")
    addresses = [start + size // 2 for _, start, size in symbols(program.path)]
    before = ask(program.path, addresses).answers
    run("dwz", "-m", placed("bin/common"), "-M", "common", program.path, "twin")
    assert ask(program.path, addresses).answers == before
    os.unlink("bin/common")
    assert program.knows() == "names" and "needs common" in program.warning


def test_a_missing_dwo_file_costs_only_the_inlined_functions():
    Path("lone.c").write_text("int main(void) { return 0; }\n")
    run("gcc", "-g", "-gsplit-dwarf", "lone.c", "-o", "lone")
    os.unlink("lone.dwo")
    result = ask("lone", [address_of("lone", "main")])
    assert (result.answers[0][0].name, result.answers[0][0].line) == ("main", 1)
    assert "lone.dwo" in result.warning


@pytest.mark.parametrize("flags", [[], ["-Wl,--build-id=none"]])
def test_a_rebuilt_or_deleted_binary_gives_offsets_and_says_why(flags):
    program = Program(*flags)
    assert program.knows() == "lines" and program.warning is None
    shutil.move(program.path, placed("kept/app"))
    assert program.knows() == "offsets" and "deleted" in program.warning
    shutil.copy(program.original if flags else build("names.cc", compiler=CLANGXX), program.path)
    os.utime(program.path, ns=(0, program.identity[3] + 1))
    assert program.knows() == "offsets" and "rebuilt" in program.warning
    assert ("cp -p" in program.warning) == bool(flags)
    assert program.knows("-d", "kept") == "lines" and program.warning is None


def test_a_debug_file_is_enough_once_the_binary_has_gone():
    program = Program(strip=True)
    program.write_debug_file(program.by_build_id("debug"))
    program.path.unlink()
    assert program.knows("-d", "debug") == "lines" and program.warning is None


def test_a_pipe_in_the_binarys_place_is_not_opened():
    program = Program()
    program.path.unlink()
    os.mkfifo(program.path)
    assert program.knows() == "offsets" and "cannot be read" in program.warning


def test_a_sysroot_has_its_own_links_and_debug_files():
    program = Program(strip=True)
    shutil.move(program.path, placed("root/opt/real"))
    os.symlink("/opt/real", placed(f"root{program.path}"))
    assert program.knows("-r", "root") == "offsets" and program.warning is None
    program.write_debug_file(program.by_build_id("root/usr/lib/debug"))
    assert program.knows("-r", "root") == "lines"


def test_debuginfod_is_asked_only_on_request(tmp_path):
    program = Program(strip=True)
    program.write_debug_file(f"buildid/{program.identity[1]}/debuginfo")
    requests = []

    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_request(self, *_):
            requests.append(self.path)

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        env = {"DEBUGINFOD_URLS": f"http://127.0.0.1:{server.server_port}", "DEBUGINFOD_CACHE_PATH": tmp_path / "cache",
               "no_proxy": "127.0.0.1"}
        assert program.knows(env=env) == "offsets" and requests == []
        assert program.knows("-n", env=env) == "lines"
        server.shutdown()
    assert program.knows("-n") == "offsets" and "DEBUGINFOD_URLS" in program.warning
