"""The programs that are measured, and their inputs."""
import functools
import json
import random
import shutil
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import CLANGXX, BUILD, build, redis_server, run, wait_until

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


@generated("orders.xml")
def xml_orders(path):
    choice = random.Random(1)

    def item():
        return f"<item><name>part {choice.randrange(900)}</name><price>{choice.randrange(9999) / 100}</price></item>"

    orders = (f'<order id="{i}" customer="c{choice.randrange(2000)}">{item()}{item()}{item()}</order>\n'
              for i in range(50000))
    path.write_text(f"<orders>{''.join(orders)}</orders>")


@generated("modules.dot")
def dependency_graph(path):
    choice = random.Random(1)
    edges = (f"module{choice.randrange(max(0, i - 60), i)} -> module{i}\n" for i in range(1, 1300) for _ in range(2))
    path.write_text(f"digraph {{ {''.join(edges)} }}")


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


def mariadb():
    """With MyISAM, which needs no system tables, and an empty data directory."""
    scripts = [f"CREATE DATABASE d{client}; USE d{client};\n"
               "CREATE TABLE t (id INT PRIMARY KEY, owner INT, note TEXT, KEY (owner));\n"
               + "".join(f"INSERT INTO t VALUES ({i}, {i % 200}, 'note {i * 7919 % 1000}');\n"
                         f"SELECT id, note FROM t WHERE owner = {i * 7 % 200} ORDER BY note LIMIT 5;\n"
                         f"UPDATE t SET note = CONCAT(note, '.') WHERE id = {i // 2};\n" for i in range(2500))
               for client in range(4)]

    def load(directory):
        client = ["mariadb", "--no-defaults", f"--socket={directory}/socket"]
        wait_until(lambda: run(*client, status=None).returncode == 0)
        with ThreadPoolExecutor(len(scripts)) as pool:
            list(pool.map(lambda script: run(*client, input=script), scripts))
        run(*client, input="SHUTDOWN")

    return Job(["/usr/sbin/mariadbd", "--no-defaults", "--user=root", "--datadir=./", "--socket=socket",
                "--skip-networking", "--skip-grant-tables", "--skip-innodb", "--default-storage-engine=MyISAM"],
               load=load)


def cc1plus():
    """The compiler proper, as heaptrack does not follow the driver's children."""
    cc1plus = run("g++", "-print-prog-name=cc1plus").stdout.strip()
    return Job([cc1plus, "-quiet", "-fpreprocessed", "-O2", preprocessed_source(), "-o", "compile.s"])


def clang():
    """The driver compiles in its own process."""
    return Job([CLANGXX, "-O2", "-c", SOURCES / "compile.cc", "-o", "compile.o"])


def shapes(*arguments):
    return Job([build("shapes.cc"), *arguments])


TUNED = {
    "jq": lambda: Job(["jq", "-c", "-f", SOURCES / "group.jq", json_rows()]),
    "lua": lambda: Job(["lua5.4", SOURCES / "trees.lua"]),
    "sqlite": lambda: Job(["sqlite3", ":memory:", f".read '{SOURCES}/index.sql'"]),
    "python": lambda: Job(["/usr/bin/python3", SOURCES / "parse.py"], {"PYTHONMALLOC": "malloc"}),
    "lists-1": lambda: Job([build(SOURCES / "lists.cc"), 1]),
    "lists-2": lambda: Job([build(SOURCES / "lists.cc"), 2]),
    "cc1plus": cc1plus,
    "git": lambda: Job(["git", "-C", git_history(), "log", "-p", "--stat", "main"]),
    "perl": lambda: Job(["perl", SOURCES / "words.pl"]),
    "memcached": memcached,
    "redis": redis,
}
# These show whether the figures hold elsewhere, so do not tune the library to them.
HELD_OUT = {
    "clang": clang,
    "mariadb": mariadb,
    "ruby": lambda: Job(["ruby", SOURCES / "logs.rb"]),
    "xsltproc": lambda: Job(["xsltproc", "--nonet", SOURCES / "orders.xsl", xml_orders()]),
    "dot": lambda: Job(["dot", "-Tsvg", dependency_graph()]),
}
GROUPS = {"tuned": TUNED, "held-out": HELD_OUT}
PROGRAMS = TUNED | HELD_OUT
THREADS = {"lists-1": 2, "lists-2": 3, "memcached": 10, "redis": 5, "mariadb": 10, "dot": 4}  # the others have one


def long_run():
    return Job(["lua5.4", "-e", f"for _ = 1, 25 do dofile([[{SOURCES}/trees.lua]]) end"])
