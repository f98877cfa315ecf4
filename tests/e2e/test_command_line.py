"""prof-report's options, its output file, its completion and its manual."""
import os
import pty
import re
import resource
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import BUILD, PROF_REPORT, ROOT, build, record, report, run

MANUAL = (ROOT / "man/prof-report.1").read_text()


@pytest.fixture
def profile():
    return record(build("compiler_like.c"), 1000, 0.02, exact=True)


@pytest.mark.parametrize("arguments, message", [
    ("", "name a profile"),
    ("--fromat=hp x", "did you mean --format?"),
    ("--format=foldde x", "did you mean folded?"),
    ("--metric=speed x", "takes time, bytes, allocs"),
    ("--exact x", "an option of profrun"),
    ("--fo=main x", "could be --format or --focus"),
    ("-Z x", "no option -Z"),
    ("x -top 3", "did you mean --top?"),
    ("-P -format=hp x", "did you mean --format=hp?"),
    ("x --top", "--top needs a value"),
    ("--top=0 x", "from 1 up"),
    ("--threshold=200 x", "from 0 to 100"),
    ("--at=soon x", "such as 1.5 or 200ms"),
    ("--focus=a,,b x", "separated by commas"),
    ("-o flame.SVG x", "NAME.html"),
    ("--lines=3 x", "takes no value"),
    ("--lines --growth x", "cannot be used together"),
    ("--at=1 --from=0 x", "cannot be used together"),
    ("--from=2 --to=1 x", "earlier"),
    ("--watch --control=stop x", "cannot be used together"),
    ("--watch -o y x", "--output does not apply to --watch"),
    ("--control=stop --focus=f x", "--focus does not apply to --control"),
    ("--format=folded --top=3 x", "--top does not apply to --format=folded"),
    ("--format=hp --metric=time x", "goes with --metric=live or mapped"),
    ("--growth --by=retainer x", "at exit"),
    ("--format=stats --at=1 x", "covers the whole run"),
    ("--by=type --metric=time x", "--by=type goes with"),
    ("--metric=bytes --at=1 x", "--at goes with --metric=live or mapped"),
    ("--base=y --by=type x", "compares functions"),
    ("--fail-if=bytes>+10% x", "needs --base"),
    ("--debug-dir=/no/such/place x", "takes a directory"),
])
def test_wrong_command_line_is_explained(arguments, message):
    result = report(*arguments.split(), status=2)
    assert message in result.stderr and not result.stdout


@pytest.mark.parametrize("typed, clean", [
    (["--format", " Folded ", "-mBYTES"], ["--format=folded", "--metric=bytes"]),
    (["--threshold", "5 %", "--all=no"], ["--threshold=5"]),
    (["--at=10MS"], ["--at=0.01", "--metric=live"]),
    (["--focus", "parse, emit"], ["--focus=parse", "--focus=emit"]),
    (["--callers", "parse"], ["--callers=parse"]),
    (["-n1k"], ["--top=1000"]),
])
def test_values_as_people_type_them(profile, typed, clean):
    assert profile.report(*typed) == profile.report(*clean)


def test_options_may_follow_the_file(profile):
    assert report(profile.path, "-P").stdout == profile.report("-P")


@pytest.mark.parametrize("arguments, message", [
    (["--metric=wait"], "--waits"),
    (["--metric=lost"], "--retainers"),
    (["--by=retainer"], "--retainers"),
    (["--metric=time", "--from=0.01"], "--timeline"),
    (["--annotate=pars"], "did you mean parse?"),
    (["-o", "no/such/folder/x"], "cannot write"),
    (["-o", "/dev/full"], "No space left"),
])
def test_what_cannot_be_done_names_the_remedy(profile, arguments, message):
    assert message in report(*arguments, profile.path, status=1).stderr


@pytest.mark.parametrize("name, format", [("x.HP", "hp"), ("x.folded", "folded"), ("x.stats.json", "stats-json"),
                                          ("notes", "text")])
def test_output_name_picks_the_format(profile, name, format):
    profile.report("-o", name)
    assert Path(name).read_text() == profile.report(f"--format={format}")


def test_output_never_replaces_a_profile(profile):
    shutil.copy(profile.path, "kept")
    Path("link").symlink_to("kept")
    for name in profile.path, "kept", "link":
        assert "is a profile" in report("-o", name, profile.path, status=2).stderr
        assert Path(name).read_bytes().startswith(b"LIBPROF")


def test_output_never_replaces_a_program(profile):
    shutil.copy(build("compiler_like.c"), "app")
    assert "is a program" in report("-o", "app", profile.path, status=2).stderr
    assert Path("app").read_bytes() == build("compiler_like.c").read_bytes()


def test_failed_report_leaves_the_old_one(profile):
    Path("old.txt").write_text("good")
    before = sorted(os.listdir())
    report("-o", "old.txt", "--annotate=nothing", profile.path, status=1)
    report("-o", "old.txt", profile.path, status=1,
           preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)))
    assert Path("old.txt").read_text() == "good" and sorted(os.listdir()) == before


def test_output_keeps_a_link_and_a_mode(profile):
    Path("real").touch(0o600)
    Path("link").symlink_to("real")
    profile.report("-o", "link")
    assert Path("link").is_symlink() and Path("real").stat().st_mode & 0o777 == 0o600
    assert Path("real").read_text() == profile.report()


def test_binary_never_goes_to_a_terminal(profile):
    master, terminal = pty.openpty()
    result = subprocess.run([PROF_REPORT, "--format=pprof", profile.path], stdout=terminal, stderr=subprocess.PIPE)
    os.close(master)
    os.close(terminal)
    assert result.returncode == 2 and b"-o FILE" in result.stderr


@pytest.mark.parametrize("words, expected", [
    ("prof-report --met", ["--metric"]),
    ("prof-report --metric = l", ["live", "lost"]),
    ("prof-report --recursion =", ["fold", "keep"]),
    ("prof-report -f fol", ["folded"]),
    ("prof-report x", []),
    ("profrun --rate 100 --ex", ["--exact"]),
    ("profrun --rate = 100 --ex", ["--exact"]),
    ("profrun --exact mktem", ["mktemp"]),
    ("profrun ls --ex", []),
])
def test_completion(words, expected):
    script = f"""source {BUILD}/completion.bash; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
        "_${{1//-/_}}" "$1" "${{@: -1}}" "${{@: -2:1}}"; printf '%s\\n' "${{COMPREPLY[@]}}" | sort -u"""
    assert run("bash", "-c", script, "bash", *words.split()).stdout.split() == expected


def test_help_fits_and_the_manual_has_all_of_it():
    text = report("--help").stdout
    assert max(map(len, text.splitlines())) <= 80
    options = set(re.findall(r"^  (?:-\w,|   ) --([\w-]+)", text, re.M))
    values = set(re.findall(r"^  ([a-z-]+)  ", text, re.M))
    items = [line.split() for line in MANUAL.splitlines() if line.startswith(".It ")]
    assert len(options) > 30 and len(values) > 20
    assert options == {word[1:] for item in items if "Fl" in item for word in item if word.startswith("-")}
    assert values <= {word for item in items if "Cm" in item for word in item}


def test_examples_of_the_manual_run():
    shutil.copy(build("compiler_like.c"), "app")
    examples = re.findall(r"^\$ (.*)", MANUAL.replace("\\e\n", ""), re.M)
    assert len(examples) > 10
    for example in examples:
        run("sh", "-c", example, env={"PATH": f"{BUILD}:{os.environ['PATH']}"})
