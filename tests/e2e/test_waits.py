"""--waits: time spent blocked, and messages, on programs whose true figures are known."""
import re
import socket
from pathlib import Path

import pytest
from harness import PROFRUN, Folded, Profile, build, preload_env, record, redis_server, report, run, started, wait_until
from harness.stats import calls, messages
from text_tables import rows

WAIT_US = 50000
CALLS = dict(mutex="pthread_mutex_lock", rwlock="pthread_rwlock_rdlock", condition="pthread_cond_wait",
             semaphore="sem_wait", futex="futex", join="pthread_join", poll="poll", epoll="epoll_wait", read="read",
             stdio="stdio read", write="write", sleep="usleep")
each_binding = pytest.mark.parametrize("flags", [(), ("-Wl,-z,now", "-D_FORTIFY_SOURCE=2", "-no-pie")],
                                       ids=["lazy", "hardened"])


def total(profile, direction, *filters):
    return sum(size for _, size, _ in messages(direction, profile.path, *filters).values())


@each_binding
def test_each_kind_of_wait_is_charged_to_its_caller(flags):
    profile = record(build("waits.c", *flags), "blocking", waits=True)
    waits = profile.folded("wait")
    elapsed = dict(line.split() for line in profile.process.stdout.splitlines())
    assert elapsed.keys() == CALLS.keys()
    for name, microseconds in elapsed.items():
        assert 0.9 * WAIT_US <= waits.inherited("main", f"in_{name}") <= int(microseconds) + 1, name
    by_call = calls(profile.path)
    assert all(by_call[name]["wait_ns"] > 900 * WAIT_US for name in CALLS.values())
    assert waits.own("in_stdio") == waits.inherited("in_stdio")


def test_a_wait_for_a_child_is_seen_and_so_is_the_childs_own():
    profile = record(build("waits.c"), "child", waits=True)
    assert calls(profile.path)["usleep"]["wait_ns"] > 900 * WAIT_US
    profile = record("sh", "-c", "sleep 0.3; true", waits=True)
    assert [call["kind"] for call in calls(profile.path, "--process=sh").values()] == ["child"]


def test_a_free_lock_is_no_wait():
    assert record(build("waits.c"), "never", waits=True).folded("wait").inherited("never_blocked") == 0


@each_binding
def test_messages_are_counted_on_pipes_and_sockets_and_not_on_files(flags):
    profile = record(build("waits.c", *flags), "messages", waits=True)
    assert messages("sent", profile.path, "--process=waits") == {
        "write": (3, 600, 300), "send": (1, 70, 70), "sendmmsg": (2, 1000, 500)}
    for direction, from_child in ("sent", 0), ("received", 5):
        folded = profile.folded(direction)
        assert [folded.inherited("main", f"over_{way}") for way in ("pipe", "socket", "popen", "file")] == [
            600, 1070, from_child, 0]


@pytest.mark.parametrize("settings", [{}, {"waits": True}, {"waits": True, "exact": True}], ids=str)
@each_binding
def test_cancellation_errors_and_symbol_versions_are_kept(flags, settings):
    run(build("waits.c", *flags), "contracts")
    record(build("waits.c", *flags), "contracts", **settings)


def test_a_wait_that_is_cancelled_counts():
    assert record(build("waits.c"), "contracts", waits=True).folded("wait").own("wait_for_ever") > WAIT_US


def test_a_deadlock_shows_while_it_lasts_and_after_the_kill():
    def both_wait():
        waits = Folded(report("--format=folded", "--metric=wait", "waits.prof.raw", status=None).stdout)
        return min(waits.own("hangs"), waits.own("stuck")) > 4 * WAIT_US
    with started(PROFRUN, "--waits", build("waits.c"), "hangs") as process:
        wait_until(both_wait)
        process.terminate()
        process.wait()
    assert both_wait()
    assert {name: call["waits"] for name, call in calls("waits.prof.raw").items()} == dict(
        pthread_join=1, pthread_mutex_lock=1)


def test_a_wait_that_was_left_by_longjmp_does_not_run_on():
    assert record(build("waits.c"), "escapes", waits=True).folded("wait").total == 0


def test_a_handlers_messages_are_counted_or_said_to_be_left_out():
    profile = record(build("waits.c"), "handlers", waits=True, exact=True)
    handled = int(profile.process.stderr)
    seen = sum(profile.folded(direction).inherited("on_alarm") for direction in ("sent", "received"))
    left_out = re.search(r"in a signal handler, and are left out: (\d+)", profile.prose())
    assert seen > 0 and seen + int(left_out[1] if left_out else 0) == 2 * handled


@pytest.mark.parametrize("settings", [{}, {"waits": True, "paused": True}], ids=["off", "paused"])
def test_nothing_is_recorded_unless_asked(settings):
    assert calls(record(build("waits.c"), "messages", **settings).path) == {}


def test_each_stage_of_a_pipeline_receives_what_the_last_one_sent():
    numbers = "".join(f"{number}\n" for number in range(1, 100001))
    profile = record("sh", "-c", "seq 100000 | sort -r | gzip > sorted.gz", waits=True)
    assert [total(profile, "sent", f"--process={name}") for name in ("seq", "sort", "gzip")] == [len(numbers)] * 2 + [0]
    assert [total(profile, "received", f"--process={name}") for name in ("sort", "gzip")] == [len(numbers)] * 2


def test_a_killed_server_shows_what_its_client_sent_and_got():
    path = "redis.socket"
    with started(redis_server(), "--port", 0, "--unixsocket", path, "--save", "", env=preload_env(waits=True),
                 stdout=None), socket.socket(socket.AF_UNIX) as client:
        wait_until(lambda: client.connect_ex(path) == 0)
        for _ in range(100):
            client.sendall(b"PING\r\n")
            assert client.recv(100) == b"+PONG\r\n"
        profile = Profile(Path("redis-server.prof.raw"))
        wait_until(lambda: profile.folded("sent").inherited("writeToClient") == 700)
        wait_until(lambda: profile.folded("wait").inherited("aeMain") > 0)
    assert profile.folded("received").inherited("readQueryFromClient") == 600


LOCKS = """#include <mutex>
#include <thread>
std::mutex guarded;
void contend() { std::lock_guard<std::mutex> guard(guarded); }
int main()
{
    guarded.lock();
    std::thread other(contend);
    std::this_thread::sleep_for(std::chrono::milliseconds(500));
    guarded.unlock();
    other.join();
}
"""


def test_a_wait_inside_the_standard_library_goes_to_its_caller():
    Path("locks.cc").write_text(LOCKS)
    profile = record(build(Path("locks.cc").absolute()), waits=True)
    assert set(rows(profile.report("--metric=wait"), "COST CENTRE")) == {"main", "contend"}
    assert "__gthread_mutex_lock" in rows(profile.report("--metric=wait", "--wrappers=keep"), "COST CENTRE")


def test_the_clocks_that_time_a_call_are_not_charged_to_the_program():
    time = record(build("shapes.cc"), "messages", 300000, waits=True).folded("time")
    assert time.inherited("messages") > 0 and time.inherited("messages", re.compile("clock_gettime|vdso")) == 0
