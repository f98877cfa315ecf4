"""--control and --watch, on a run whose work is done by a forked child."""
import contextlib
import re
import shlex
import subprocess
from pathlib import Path

import pytest
from harness import PROF_REPORT, Profile, build, preload_env, record, report, run, started, wait_until

FILE = "takes_orders.prof.raw"


@contextlib.contextmanager
def server(**settings):
    """Yields a function that gives an order and waits until it is taken. The server has ended afterwards."""
    with started(build("takes_orders.c"), env=preload_env(**settings), stdin=subprocess.PIPE) as process:
        def order(word):
            print(word, file=process.stdin, flush=True)
            assert process.stdout.readline() == f"{word}\n"
        order("hello")
        yield order
        process.communicate()


def control(command, status=0):
    return report("--control", command, FILE, status=status).stderr


def seconds_under(name):
    return Profile(Path(FILE)).folded("time").inherited(name) / 1e6


def test_start_turns_a_paused_tree_on():
    with server(paused=True) as order:
        order("early")
        control("start")
        order("late")
    assert seconds_under("early") == 0 and seconds_under("late") > 0.05


def test_stop_turns_it_off():
    with server() as order:
        order("early")
        control("STOP")
        order("late")
    assert seconds_under("early") > 0.05 and seconds_under("late") == 0


def test_a_switch_holds_for_programs_that_start_later():
    script = f'"$0" --control start {FILE}; echo late | "$1"'
    record("sh", "-c", script, PROF_REPORT, build("takes_orders.c"), paused=True, output=FILE)
    assert seconds_under("late") > 0.05


def test_a_mark_appears_once_even_if_nothing_runs_after_it():
    with server() as order:
        order("early")
        control("mark=warm = yes")
        order("late")
        control("mark=idle")
        assert Profile(Path(FILE)).report("--format=hp").count("MARK") == 2
    page = Profile(Path(FILE)).report("--format=html")
    assert page.count("warm = yes") == 1


def test_a_census_is_taken_on_request():
    def censuses():
        return int(re.search(r"(\d+) sample", Profile(Path(FILE)).report("--format=stats"))[1])
    with server(no_census=True) as order:
        order("early")
        before = censuses()
        control("census")
        order("late")
        assert censuses() == before + 1


def test_marks_that_wait_are_never_overwritten():
    with server():
        errors = [control(f"mark={number}", status=None) for number in range(17)]
    assert errors[:16] == [""] * 16 and "16 marks are waiting" in errors[16]


@pytest.mark.parametrize("command, message", [
    ("pause", "expected start, stop"), ("mark", "needs a label"), ("mark=", "needs a label"),
    ("mark=" + "x" * 56, "at most 55 bytes"),
])
def test_a_wrong_command_is_a_usage_error(command, message):
    assert message in control(command, status=2)


def test_only_a_running_profile_is_changed():
    assert "No such file" in control("stop", status=1)
    Path(FILE).write_text("notes\n" * 1000)
    assert "not a libprof profile" in control("stop", status=1)
    Path(FILE).unlink()
    contents = record("true", output=FILE).path.read_bytes()
    assert "has ended" in control("stop", status=1)
    assert Path(FILE).read_bytes() == contents


class Terminal:
    """--watch in a tmux server of our own."""

    def tmux(self, *words, **options):
        return run("tmux", "-u", "-f", "/dev/null", "-S", "tmux.socket", *words, **options).stdout

    def __enter__(self):
        self.tmux("new-session", "-d", "-x", 110, "-y", 20, "sh", "-c",
                  f'{shlex.quote(str(PROF_REPORT))} --watch {FILE}; echo "status $?"; read line')
        return self

    def __exit__(self, *_):
        self.tmux("kill-server")

    def shows(self, pattern, *keys):
        """Presses the keys, and waits for the screen to match."""
        if keys:
            self.tmux("send-keys", *keys)
        return wait_until(lambda: re.search(pattern, self.tmux("capture-pane", "-p"), re.MULTILINE))


def test_watch_follows_what_is_recent_and_leads_into_callers():
    with contextlib.ExitStack() as stack:
        with server() as order:
            order("early")
            order("spin")
            terminal = stack.enter_context(Terminal())
            terminal.shows(r"2 processes running, last .*(\n.*){3}\n *[1-9][\d.]+ .* grind +takes_orders")
            terminal.shows(r"by caller of grind\n.*CALLER.*\n.* spin .*\n\n", "Enter")
            terminal.shows(r"grind <- spin\n.*\n.* main ", "Right")
            terminal.shows(r"Inherited costs.*\n.*COST CENTRE(.*\n)+.* spin ", "Left", "Left", "i")
            order("grow")
            terminal.shows(r"Own costs.*\n.*\n.* \+[\d.]+ [kM]B +grow ", "i", "g")
            terminal.shows("paused", "p")
            terminal.tmux("resize-window", "-x", 8, "-y", 3)
            terminal.shows(r"\A2 pro\.\.$")
            terminal.tmux("resize-window", "-x", 110, "-y", 20)
        terminal.shows(r"Ended \(exited with status 0\), all", "p")
        terminal.shows("status 0$", "q")


def test_watch_needs_a_terminal():
    assert "needs a terminal" in report("--watch", record("true").path, status=1).stderr
