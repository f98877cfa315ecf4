"""Real programs under their own load. Each scenario runs in the current directory, starts the program that matters
behind `prefix`, and returns results that must not depend on whether that is the profiler."""
import dataclasses
import functools
import gzip
import os
import re
import shutil
import signal
import socket
import tempfile
import typing
import urllib.request
from pathlib import Path

from harness import (LIBRARY, ROOT, Profile, build, preload_env, redis_server, run, started, wait_until,
                     with_settings)

SOURCES = Path(__file__).resolve().parent / "programs"
NOBODY = 65534
SCENARIOS = {}


@dataclasses.dataclass
class Scenario:
    play: typing.Callable
    shows: dict  # metric: patterns of functions that must have some of it

    def outcome(self, directory, prefix):
        directory.mkdir()
        directory.chmod(0o777)
        os.chdir(directory)
        return self.play(prefix)

    def check(self, exact):
        # Servers give up root, so the place and the library must be open to other users.
        with tempfile.TemporaryDirectory(prefix="libprof-real-") as name:
            place = Path(name)
            place.chmod(0o755)
            profile = Profile(place / "profiled/run.prof.raw")
            env = preload_env(exact=exact, output=profile.path) | {"LD_PRELOAD": shutil.copy(LIBRARY, place)}
            plain = self.outcome(place / "plain", [])
            assert self.outcome(place / "profiled", with_settings(env)) == plain
            for metric, patterns in self.shows.items():
                folded = profile.folded(metric)
                for pattern in patterns:
                    assert folded.inherited(*map(re.compile, pattern.split())) > 0, (metric, pattern)


def scenario(**shows):
    def register(play):
        SCENARIOS[play.__name__] = Scenario(play, shows)
        return play
    return register


def printed(*command, **options):
    result = run(*command, **options)
    return result.stdout, result.stderr


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@scenario(time=["aeMain", "rdbSaveBackground rdbSaveRio"], bytes=["aeMain debugCommand", "rdbSaveBackground"])
def redis(prefix):
    port = free_port()

    def ask(*words):
        return run("redis-cli", "-h", "127.0.0.1", "-p", port, *words).stdout

    with started(*prefix, redis_server(), "--bind", "127.0.0.1", "--port", port, "--save", "", "--logfile", "log",
                 "--enable-debug-command", "yes") as server:
        wait_until(lambda: is_listening(port))
        ask("debug", "populate", 200000, "key", 100)
        ask("bgsave")
        run("redis-benchmark", "-h", "127.0.0.1", "-p", port, "-n", 20000, "-P", 10, "-t", "incr,lpush", "-q")
        wait_until(lambda: "rdb_bgsave_in_progress:0" in ask("info", "persistence"))
        digest = ask("debug", "digest")
        ask("shutdown", "nosave")
        output = server.communicate()
    saved = re.search(r"(\d+) keys read", run("redis-check-rdb", "dump.rdb").stdout)[1]
    return digest, int(saved) >= 200000, output, server.returncode


NGINX_CONFIGURATION = """
daemon off; worker_processes 2; pid pid; error_log errors warn;
events {{}}
http {{
    access_log off; gzip on; gzip_types *; gzip_comp_level 9;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
    server {{ listen 127.0.0.1:{port}; root .; add_header Generation {generation}; }}
}}
"""


@scenario(time=["ngx_spawn_process ngx_process_events_and_timers deflate"],
          bytes=["ngx_init_cycle", "ngx_process_events_and_timers"])
def nginx(prefix):
    port = free_port()
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def fetch():
        with opener.open(urllib.request.Request(f"http://127.0.0.1:{port}/page", None, {"Accept-Encoding": "gzip"})) \
                as reply:
            return reply.headers["Generation"], len(gzip.decompress(reply.read()))

    def configure(generation):
        Path("nginx.conf").write_text(NGINX_CONFIGURATION.format(port=port, generation=generation))

    Path("page").write_text(" ".join(map(str, range(20000))))
    configure("first")
    with started(*prefix, "/usr/sbin/nginx", "-p", Path.cwd(), "-c", "nginx.conf", "-e", "errors") as server:
        wait_until(lambda: is_listening(port))
        before = {fetch() for _ in range(100)}
        configure("second")
        server.send_signal(signal.SIGHUP)
        wait_until(lambda: fetch()[0] == "second")
        after = {fetch()[1] for _ in range(100)}
        server.send_signal(signal.SIGQUIT)
        output = server.communicate()
    return before, after, Path("errors").read_text(), output, server.returncode


@scenario(time=["PostmasterMain PostgresMain PortalRun"], bytes=["PostmasterMain PostgresMain"])
def postgresql(prefix):
    tools = max(Path("/usr/lib/postgresql").glob("*/bin"))
    as_user = [] if os.geteuid() else ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
    port = free_port()
    address = ["-h", "127.0.0.1", "-p", port, "-U", "test"]
    run(*as_user, tools / "initdb", "--no-sync", "--no-locale", "-U", "test", "-A", "trust", "data")
    with started(*as_user, *prefix, tools / "postgres", "-D", "data", "-h", "127.0.0.1", "-p", port, "-k", "", "-F",
                 "-c", "log_min_messages=panic") as server:
        wait_until(lambda: run(tools / "pg_isready", *address, status=None).returncode == 0)
        run(tools / "pgbench", *address, "-i", "postgres")
        run(tools / "pgbench", *address, "-c", 4, "-t", 1000, "--random-seed=1", "postgres")
        totals = printed(tools / "psql", *address, "-c", "select count(*), sum(delta) from pgbench_history", "postgres")
        server.send_signal(signal.SIGINT)
        output = server.communicate()
    return totals, output, server.returncode


@scenario(time=["c_parse_file"], bytes=["c_parse_file"])
def parallel_make(prefix):
    for name in "abcd":
        Path(f"{name}.cc").write_text((ROOT / "tests/bench/workloads/compile.cc").read_text()
                                      .replace("words_by_count", name))
    Path("Makefile").write_text("CXXFLAGS = -O1 -fPIC\nall.so: a.o b.o c.o d.o\n\t$(CXX) -shared $^ -o $@\n")
    return printed(*prefix, "make", "-s", "-j3"), Path("all.so").read_bytes()


GIT_SCRIPT = """
git init -q -b main repository && cd repository
for i in $(seq 12); do seq $i 7 200000 >file$((i % 4)); git add .; git commit -qm "commit $i"; done
git gc -q --aggressive && git fsck --strict
git clone -q --no-local . ../clone && git -C ../clone log --stat --format=%H
"""


@scenario(time=["deflate"], bytes=["deflateInit"])
def git(prefix):
    identity = {f"GIT_{role}_{field}": value for role in ("AUTHOR", "COMMITTER")
                for field, value in dict(NAME="test", EMAIL="test@localhost", DATE="1700000000 +0000").items()}
    return printed(*prefix, "sh", "-ec", GIT_SCRIPT, env=identity | {"GIT_CONFIG_GLOBAL": os.devnull})


BASH_SCRIPT = """
trap 'echo trapped' USR1
declare -A seen
for ((i = 0; i < 60000; i++)); do seen[key$((i % 977))]+=x; done
echo "${#seen[@]} $(printf '%s\\n' "${!seen[@]}" | sort | cksum)"
kill -USR1 $$
(exit 4) & wait $!; echo "status $?"
coproc cat; echo echoed >&"${COPROC[1]}"; read -r line <&"${COPROC[0]}"; echo "$line"
diff <(seq 3) <(seq 4)
trap -p; exec sh -c 'echo replaced'
"""


@scenario(time=["execute_command"], bytes=["execute_command"])
def bash(prefix):
    return printed(*prefix, "bash", "-c", BASH_SCRIPT)


@scenario(time=["_PyEval_EvalFrameDefault deflate"], bytes=["_PyEval_EvalFrameDefault deflateInit"])
def python_multiprocessing(prefix):
    return printed(*prefix, "/usr/bin/python3", SOURCES / "pool.py")


@scenario(time=["node::Start", "node::worker::Worker::Run"], bytes=["node::Start"])
def node(prefix):
    return printed(*prefix, "node", SOURCES / "workers.mjs")


@scenario(time=["JLI_Launch"], bytes=["JNI_CreateJavaVM"])
def java(prefix):
    return printed(*prefix, "java", SOURCES / "Workers.java")


@scenario(time=["build_index"], bytes=["build_index"])
def rust(prefix):
    return printed(*prefix, build(SOURCES / "workers.rs", "-O"))


@scenario(time=["fill_in_c"], bytes=["fill_in_c"])
def go_with_c(prefix):
    run("go", "build", "-o", "workers", SOURCES / "workers.go", env={"GOPROXY": "off", "CGO_ENABLED": 1})
    return printed(*prefix, "./workers")


def stress(name, operations, prefix):
    log = run(*prefix, "stress-ng", f"--{name}", 2, f"--{name}-ops", operations, "--verify", "--timeout", 150).stderr
    assert "successful run completed" in log
    return [line for line in log.splitlines() if "info:" not in line]


STRESSORS = {"malloc": 200000, "fork": 2000, "vfork": 2000, "pthread": 5000, "signal": 200000, "sigsegv": 100000,
             "sigq": 100000, "sigrt": 20000, "sigsuspend": 20000, "sigpending": 100000, "signest": 100000,
             "sigfd": 100000}
SCENARIOS |= {f"stress_{name}": Scenario(functools.partial(stress, name, operations), {"time": ["stress-ng"]})
              for name, operations in STRESSORS.items()}

QUICK = ["redis", "git", "bash", "python_multiprocessing", "rust"]
