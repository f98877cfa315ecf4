"""Runs commands so that a hang fails the test and nothing outlives it."""
import contextlib
import os
import signal
import subprocess
import time

HANG_SECONDS = 180


@contextlib.contextmanager
def started(*command, env=None, **popen_options):
    """A Popen with piped text output. `env` adds to our environment. Its process group is killed on leaving."""
    options = dict(stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                   encoding="utf-8", errors="surrogateescape") | popen_options
    argv = [word if isinstance(word, bytes) else str(word) for word in command]
    environment = os.environ | {name: str(value) for name, value in (env or {}).items()}
    with subprocess.Popen(argv, env=environment, start_new_session=True, **options) as process:
        try:
            yield process
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def run(*command, status=0, input=None, timeout=HANG_SECONDS, **options):
    """A CompletedProcess. Asserts its status (-N for signal N) unless that is None. Options are started()'s."""
    if input is not None:
        options["stdin"] = subprocess.PIPE
    with started(*command, **options) as process:
        stdout, stderr = process.communicate(input, timeout)
    assert status in (None, process.returncode), f"{process.args} ended with {process.returncode}:\n{stderr}"
    return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)


def with_settings(env, *command):
    """A command that sets `env` for itself, so that a tool which runs it is left as it is."""
    return ["env", *(f"{name}={value}" for name, value in env.items()), *command]


def max_rss(*command, env):
    """In bytes. Through time(1), as a process forked from this one would start with this one's figure."""
    return 1024 * int(run("time", "-f", "%M", *with_settings(env, *command)).stderr)


def wait_until(condition, timeout=HANG_SECONDS):
    """Polls until condition() is true, and returns what it gave."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still waiting after {timeout} s"
        time.sleep(0.02)
    return value
