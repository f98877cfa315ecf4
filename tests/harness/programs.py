"""Builds test programs on demand, once in a session for each set of flags."""
import functools
import hashlib
import shutil
from pathlib import Path

from .paths import BUILD, PROGRAMS, ROOT
from .processes import run

# Debian's unversioned names are an older release. GCC takes no version in -fuse-ld, so -B shows it where lld is.
LLVM = 22
CLANG, CLANGXX, LLVM_SYMBOLIZER = (f"{tool}-{LLVM}" for tool in ("clang", "clang++", "llvm-symbolizer"))
USE_LLD = ("-fuse-ld=lld", f"-B/usr/lib/llvm-{LLVM}/bin")

C_FLAGS = ["-O2", "-g", "-pthread", "-D_GNU_SOURCE", f"-I{ROOT}/preload/include", f"-I{PROGRAMS}"]
COMPILERS = {".c": ("gcc", ["-std=gnu23", *C_FLAGS]), ".cc": ("g++", ["-std=c++23", *C_FLAGS]),
             ".rs": ("rustc", ["-g"])}


@functools.cache
def use_gccs_library():
    """Left alone, clang++ takes the distribution's libstdc++, which may be too old for C++23."""
    return f"--gcc-install-dir={Path(run('g++', '-print-libgcc-file-name').stdout.strip()).parent}"


@functools.cache
def build(source, *flags, compiler=None, name=None):
    """The path of the program, named as its source (in tests/programs, or absolute) unless `name` is given.

    `flags` follow the defaults and the source, so they can override -O2 and name libraries. Tests share the
    result: copy it before changing it.
    """
    path = PROGRAMS / source
    usual_compiler, defaults = COMPILERS[path.suffix]
    if compiler == CLANGXX:
        defaults = [*defaults, use_gccs_library()]
    variant = hashlib.sha1(repr((path, flags, compiler)).encode()).hexdigest()[:12]
    program = BUILD / "tests/programs" / variant / (name or path.stem)
    program.parent.mkdir(parents=True, exist_ok=True)
    run(compiler or usual_compiler, *defaults, path, *flags, "-o", program)
    return program


def hp2ps():
    """The path of GHC's hp2ps, which is fetched the first time."""
    run("make", "-C", ROOT, "build/tools/hp2ps")
    return BUILD / "tools/hp2ps"


def redis_server():
    """redis-tools, which starts no service, has the server under another name."""
    link = BUILD / "tools/redis-server"
    if not link.exists():
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(shutil.which("redis-check-rdb"))
    return link
