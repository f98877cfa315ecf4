"""A profile of format version 1 still opens whole, and a damaged one is explained. See tests/formats/README.md."""
import re
import struct
from pathlib import Path

import pytest

from harness import ROOT, Profile, raw, report
from text_tables import prose, total

KEPT = Profile(ROOT / "tests/formats/version1.prof.raw")
NO_BINARIES = "--sysroot=."
RUNTIME = 72704  # libstdc++'s own block


def test_kept_profile_has_every_kind_of_record():
    file = raw.Raw(KEPT.path)
    assert file.version == 1
    assert all(file.offsets[kind] for kind in range(raw.STRING, raw.HOLDER + 1))
    assert {row.measure for row in file.rows()} == set(range(7))


@pytest.mark.parametrize("metric, costs", dict(
    bytes=dict(keep=1000, lose=2100, churn=1000000, child=5000, CAF=RUNTIME),
    allocs=dict(keep=1, lose=3, churn=5, child=1, CAF=1),
    peak=dict(keep=1000, lose=2100, churn=200000, child=5000, CAF=RUNTIME),
    live=dict(keep=1000, lose=2100, churn=0, child=5000, CAF=RUNTIME),
    lost=dict(keep=0, lose=2100, churn=0, CAF=0),
    mapped=dict(keep=65536, main=65536),
    time=dict(churn=102506),
    wait=dict(main=21368)).items())
def test_kept_profile_gives_the_same_costs(metric, costs):
    folded = KEPT.folded(metric, NO_BINARIES)
    assert {name: folded.inherited(name) for name in costs} == costs


def test_kept_profile_gives_the_same_run():
    text = KEPT.report(NO_BINARIES)
    assert total(text, "total alloc") == 1081140
    assert "exited with status 0" in text and re.search(r"^churn +5 ", text, re.M)
    # The libraries of that run may or may not be this machine's.
    assert re.findall(r"Warning: (?!/lib\S+\.so\.)(\S+)", text) == ["/nonexistent/xxx/every_record"]
    stats = prose(KEPT.report(NO_BINARIES, "--format=stats"))
    assert "(9 sample(s))" in stats and "write 1 5 5 5" in stats and "read 1 5 5 5" in stats
    assert "MARK" in KEPT.report(NO_BINARIES, "--format=hp")
    assert 0 < KEPT.folded("time", NO_BINARIES, "--to=50ms").total < 60000


def changed(offset, word):
    data = bytearray(KEPT.path.read_bytes())
    struct.pack_into("<I", data, offset, word)
    return data


@pytest.mark.parametrize("make, cause", [
    (lambda: b"", "empty"),
    (lambda: KEPT.path.read_bytes()[:100], "cut"),
    (lambda: b"main;work 12\n" * 500, "not a"),
    (lambda: Path("/bin/true").read_bytes(), "a program"),
    (lambda: changed(8, 2), "newer")])
def test_file_that_cannot_be_read_is_named_with_the_cause(make, cause):
    Path("bad.prof.raw").write_bytes(make())
    result = report("bad.prof.raw", status=1)
    assert "bad.prof.raw" in result.stderr and cause in result.stderr and result.stdout == ""


@pytest.mark.parametrize("make, cause", [
    (lambda: KEPT.path.read_bytes()[:raw.Raw(KEPT.path).offsets[raw.HOLDER][0]], "cut"),
    (lambda: changed(raw.Raw(KEPT.path).offsets[raw.HOLDER][0] - 8, 1 << 31), "damaged")])
def test_file_that_is_partly_sound_gives_that_part_with_a_warning(make, cause):
    Path("part.prof.raw").write_bytes(make())
    profile = Profile("part.prof.raw")
    assert re.search(rf"part\.prof\.raw[^.]* {cause}", profile.prose())
    assert profile.folded("bytes").inherited("churn") == 1000000


def test_chunk_of_an_unknown_kind_is_skipped():
    Path("later.prof.raw").write_bytes(changed(raw.Raw(KEPT.path).offsets[raw.MARK][0] - 16, 99))
    profile = Profile("later.prof.raw")
    assert "later.prof.raw" not in profile.prose()
    assert profile.folded("bytes").inherited("churn") == 1000000
