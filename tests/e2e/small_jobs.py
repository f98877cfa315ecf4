"""Real programs on inputs that take a fraction of a second. Each gives a command, for `scale` times the work."""
import json
import random
from pathlib import Path

from harness import ROOT, run

WORKLOADS = ROOT / "tests/bench/workloads"


def jq(scale=1):
    choice = random.Random(1)
    Path("rows.json").write_text(json.dumps([
        {"user": f"u{choice.randrange(200)}", "tags": [f"t{choice.randrange(50)}" for _ in range(5)]}
        for _ in range(3000 * scale)]))
    return ["jq", "-c", "-f", WORKLOADS / "group.jq", "rows.json"]


def sqlite3(scale=1):
    return ["sqlite3", ":memory:", (WORKLOADS / "index.sql").read_text().replace("600000", str(10000 * scale))]


def python(scale=1):
    script = f"import ast\nfor _ in range({scale}): ast.dump(ast.parse(open(ast.__file__).read()))"
    return ["/usr/bin/python3", "-c", script]


def compiler(scale=1):
    Path("sum.cc").write_text("template <int N> int sum(int x) { return x < N ? N : sum<N - 1>(x) * x; }\n"
                              "template <> int sum<0>(int) { return 1; }\n"
                              f"int first(int x) {{ return sum<{20 * scale}>(x); }}\n")
    return [run("g++", "-print-prog-name=cc1plus").stdout.strip(), "-quiet", "-nostdinc", "-O2", "sum.cc"]


ENVIRONMENT = {"PYTHONMALLOC": "malloc", "PYTHONHASHSEED": 1}
