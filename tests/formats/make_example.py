"""Records every_record.cc into this folder, without this machine's name, paths or code."""
import os
import shutil
import tempfile
from pathlib import Path

from harness import build, raw, record

HOST_FIELD = slice(96, 160)


def record_in(place):
    """A tick in the vdso puts a copy of it into the profile, so such a run is done again."""
    os.chdir(place)
    shutil.copy(build("every_record.cc"), place)
    while True:
        path = record("./every_record", output="run.prof.raw", retainers=True, waits=True, timeline=True).path
        files = [path, *Path(f"{path}.d").iterdir()]
        if not any(b"\x7fELF" in file.read_bytes() for file in files):
            return files


def anonymous(file, place):
    data = bytearray(file.read_bytes().replace(place.encode(), b"/nonexistent/".ljust(len(place), b"x")))
    data[HOST_FIELD] = b"example".ljust(64, b"\0")
    return data


def main():
    here = Path(__file__).resolve().parent
    with tempfile.TemporaryDirectory() as place:
        parent, child = record_in(place)
        kept = here / f"version{raw.Raw(parent).version}.prof.raw"
        kept.write_bytes(anonymous(parent, place))
        Path(f"{kept}.d").mkdir(exist_ok=True)
        Path(f"{kept}.d/1.prof.raw").write_bytes(anonymous(child, place))


if __name__ == "__main__":
    main()
