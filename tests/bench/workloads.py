"""The programs that are measured, and their inputs."""
import functools
import json
import random
import shutil
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import BUILD, build, redis_server, run, wait_until

from .measure import Job

SOURCES = Path(__file__).resolve().parent / "workloads"
INPUTS = BUILD / "bench/inputs"


def generated(name):
    """Turns write(path) into a function that gives the path, and writes it only the first time."""
    def decorate(write):
        def path():
            if not (INPUTS / name).exists():
                INPUTS.mkdir(parents=True, exist_ok=True)
                write(INPUTS / f"partial-{name}")
                (INPUTS / f"partial-{name}").rename(INPUTS / name)
            return INPUTS / name
        return path
    return decorate


@generated("rows.json")
def json_rows(path):
    choice = random.Random(1)
    path.write_text(json.dumps([
        {"id": i, "user": f"u{choice.randrange(2000)}", "tags": [f"t{choice.randrange(50)}" for _ in range(5)],
         "geo": {"x": choice.random(), "y": choice.random()}} for i in range(60000)]))


@generated("compile.ii")
def preprocessed_source(path):
    run("g++", "-E", SOURCES / "compile.cc", "-o", path)


@generated("history.git")
def git_history(path):
    choice = random.Random(1)
    files = [[f"line {choice.random()}\n" for _ in range(300)] for _ in range(40)]
    stream = []
    for commit in range(3000):
        stream.append(f"commit refs/heads/main\ncommitter bench <bench@localhost> {commit} +0000\ndata 5\nedit\n")
        for number in choice.sample(range(len(files)), 3):
            files[number][choice.randrange(300)] = f"line {choice.random()}\n"
            text = "".join(files[number])
            stream.append(f"M 644 inline dir{number % 5}/file{number}\ndata {len(text)}\n{text}")
    shutil.rmtree(path, ignore_errors=True)
    run("git", "init", "--bare", path)
    run("git", "-C", path, "fast-import", input="".join(stream))


def converse(address, requests):
    """Sends without waiting for the replies, so that the server is never idle, until it hangs up."""
    with socket.socket(socket.AF_UNIX) as connection:
        wait_until(lambda: connection.connect_ex(str(address)) == 0)
        sender = threading.Thread(target=connection.sendall, args=(requests,))
        sender.start()
        while connection.recv(1 << 20):
            pass
        sender.join()


def clients(conversations, farewell):
    """A Job's load: holds all the conversations at once with the server's socket, then shuts the server down."""
    def load(directory):
        with ThreadPoolExecutor(len(conversations)) as pool:
            list(pool.map(functools.partial(converse, directory / "socket"), conversations))
        converse(directory / "socket", farewell)
    return load


def memcached():
    conversations = [b"".join(b"set k%d-%d 0 0 100\r\n%0100d\r\nget k%d-%d\r\n" % (client, i, i, client, i // 2)
                              for i in range(40000)) + b"quit\r\n" for client in range(4)]
    return Job(["memcached", "-u", "root", "-t", 4, "-m", 256, "-A", "-s", "socket"],
               load=clients(conversations, b"shutdown\r\n"))


def redis():
    conversations = [b"".join(b"SET k%d-%d %050d\r\nZADD z%d %d m%d\r\n" % (client, i, i, i % 100, i, i)
                              for i in range(60000)) + b"QUIT\r\n" for client in range(4)]
    return Job([redis_server(), "--port", 0, "--unixsocket", "socket", "--save", ""],
               load=clients(conversations, b"SHUTDOWN NOSAVE\r\n"))


def compiler():
    """The compiler proper, as heaptrack does not follow the driver's children."""
    cc1plus = run("g++", "-print-prog-name=cc1plus").stdout.strip()
    return Job([cc1plus, "-quiet", "-fpreprocessed", "-O2", preprocessed_source(), "-o", "compile.s"])


def shapes(*arguments):
    return Job([build("shapes.cc"), *arguments])


PROGRAMS = {
    "jq": lambda: Job(["jq", "-c", "-f", SOURCES / "group.jq", json_rows()]),
    "lua": lambda: Job(["lua5.4", SOURCES / "trees.lua"]),
    "sqlite": lambda: Job(["sqlite3", ":memory:", f".read '{SOURCES}/index.sql'"]),
    "python": lambda: Job(["/usr/bin/python3", SOURCES / "parse.py"], {"PYTHONMALLOC": "malloc"}),
    "lists-1": lambda: Job([build(SOURCES / "lists.cc"), 1]),
    "lists-2": lambda: Job([build(SOURCES / "lists.cc"), 2]),
    "cc1plus": compiler,
    "git": lambda: Job(["git", "-C", git_history(), "log", "-p", "--stat", "main"]),
    "perl": lambda: Job(["perl", SOURCES / "words.pl"]),
    "memcached": memcached,
    "redis": redis,
}
THREADS = {"lists-1": 2, "lists-2": 3, "memcached": 10, "redis": 5}  # the others have one


def long_run():
    return Job(["lua5.4", "-e", f"for _ = 1, 25 do dofile([[{SOURCES}/trees.lua]]) end"])
