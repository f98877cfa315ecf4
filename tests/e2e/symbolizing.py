"""Asks the symbolizer, and binutils and LLVM for comparison, about addresses in a file."""
import json
import os
import random
import re
import types

from harness import BUILD, LLVM_SYMBOLIZER, ROOT, build, run

LIBRARIES = ["-ldw", "-lelf", "-liberty", "-l:libc++abi.a", "-ljansson", "-lz", "-lisal", "-lzstd"]


def identity(path):
    """What a profile would record of the file."""
    build_id = re.search(r"Build ID: (\w+)", run("readelf", "-n", path, status=None).stdout)
    return [path, build_id[1] if build_id else "", os.stat(path).st_size, os.stat(path).st_mtime_ns]


def ask(recorded, addresses, *options, kind="c", env=None):
    """Has .answers, .warning and .advice. `recorded` is a path or an identity. See symbolize.c."""
    objects = sorted(BUILD.glob("plain/report/symbols/*.o")) + sorted(BUILD.glob("plain/report/base/*.o"))
    driver = build("symbolize.c", f"-I{ROOT}/report", "-flto=auto", *objects, *LIBRARIES)
    output = run(driver, *options, *(recorded if isinstance(recorded, list) else identity(recorded)), env=env,
                 input="".join(f"{kind}{address:x}\n" for address in addresses)).stdout
    return json.loads(output, object_hook=lambda fields: types.SimpleNamespace(**fields))


def symbols(path, kinds="tTwW"):
    """(name, address, size) of each symbol with a size."""
    rows = (line.split() for line in run("nm", "-S", "--defined-only", path).stdout.splitlines())
    return [(row[3], int(row[0], 16), int(row[1], 16)) for row in rows if len(row) == 4 and row[2] in kinds]


def address_of(path, pattern, kinds="tTwW"):
    [address] = {address for name, address, _ in symbols(path, kinds) if re.fullmatch(pattern, name)}
    return address


def some_code_addresses(path, count):
    """Spread over the functions, not over the bytes, so that small ones are met too."""
    chooser = random.Random(1)
    return sorted({address + chooser.randrange(size) for _, address, size in chooser.choices(symbols(path), k=count)})


def llvm_chains(path, addresses):
    """For each address, llvm-symbolizer's frames, outermost first."""
    output = run(LLVM_SYMBOLIZER, "--output-style=JSON", "--no-demangle", f"--obj={path}",
                 input="".join(f"{address:#x}\n" for address in addresses)).stdout
    return [json.loads(line)["Symbol"][::-1] for line in output.splitlines()]
