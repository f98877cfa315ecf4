"""The exports for pprof, speedscope and the Firefox Profiler, read by those programs."""
import gzip
import json
import re
import tempfile
from pathlib import Path

import pytest

from harness import NODE_MODULES, run, wait_until
from harness.awkward import BYTES, HELPER_THREAD, KEPT, MARK, record_awkward


def pprof(*arguments):
    """The type shown, the total, and each function's own cost."""
    result = run("go", "tool", "pprof", "-top", "-nodefraction=0", *arguments, "x.pb.gz")
    assert result.stderr == ""
    rows = re.findall(r"^ *(\d+)\S* +\S+% +\S+% +\S+ +\S+%  (.+)$", result.stdout, re.MULTILINE)
    total = re.search(r"% of (\d+)\S* total", result.stdout)[1]
    return re.search(r"Type: (\w+)", result.stdout)[1], int(total), {name: int(cost) for cost, name in rows}


def speedscope(path):
    """Each function's own cost, as it is shown."""
    rows = json.loads(run("node", Path(__file__).with_name("speedscope.mjs"), path).stdout)
    return {name: own.split(" (")[0] for _, own, name in rows}


def firefox(path, *commands):
    """The JSON answer to each command."""
    # The daemon's socket needs a short path.
    with tempfile.TemporaryDirectory() as sessions:
        def cli(*arguments, status=0):
            return run(NODE_MODULES / ".bin/profiler-cli", *arguments, status=status,
                       env={"PROFILER_CLI_NO_SYMBOLICATE": 1, "PROFILER_CLI_SESSION_DIR": sessions})

        try:
            # It gives its daemon half a second, which a busy machine misses; the daemon starts all the same.
            loaded = cli("load", path, "--session", "test", status=None)
            assert loaded.returncode == 0 or "did not become ready" in loaded.stderr, loaded.stderr
            wait_until(lambda: cli("profile", "info", "--session", "test", status=None).returncode == 0)
            return [json.loads(cli(*command.split(), "--json", "--session", "test").stdout) for command in commands]
        finally:
            cli("stop", "test", status=None)


def own_costs(answer):
    return {function["name"]: function["selfSamples"] for function in answer["functions"]}


def test_pprof_reads_all_five_types():
    profile = record_awkward()
    profile.report("-o", "x.pb.gz")
    kind, total, time = pprof("-unit=us")
    assert kind == "cpu" and total == pytest.approx(profile.folded("time").total, rel=0.001)
    assert time["spin"] == pytest.approx(profile.folded("time").own("spin"), rel=0.001)
    _, total, allocated = pprof("-sample_index=alloc_space", "-unit=B")
    assert allocated.items() >= BYTES.items() and total == profile.folded("bytes").total
    assert pprof("-sample_index=alloc_objects")[2]["recurse"] == 50
    live = pprof("-sample_index=inuse_space", "-unit=B")[2]
    assert live.items() >= KEPT.items() and "spike" not in live
    assert pprof("-sample_index=inuse_objects")[2].items() >= dict.fromkeys(KEPT, 1).items()
    Path("x.pb").write_bytes(gzip.decompress(Path("x.pb.gz").read_bytes()))
    assert '6: "worker 2"' in run("sh", "-c", "protoc --decode_raw <x.pb").stdout


def test_pprof_obeys_metric_and_filters():
    record_awkward().report("-o", "x.pb.gz", "--metric=peak", "--focus=spike")
    assert pprof("-unit=B") == ("peak", BYTES["spike"], {"spike": BYTES["spike"], "main": 0, "MAIN": 0})


def test_speedscope_reads_its_own_format():
    profile = record_awkward()
    profile.report("-o", "x.speedscope.json", "--metric=bytes")
    assert speedscope("x.speedscope.json").items() >= {
        name: f"{size / 1024:.2f} KB" for name, size in KEPT.items()}.items()
    profile.report("-o", "x.speedscope.json", "--ignore=helper")
    shown = speedscope("x.speedscope.json")
    assert float(shown["spin"].removesuffix("ms")) == pytest.approx(profile.folded("time").own("spin") / 1000, abs=0.1)
    assert "helper" not in shown
    assert [each["name"] for each in json.loads(Path("x.speedscope.json").read_text())["profiles"]] == ["time", "bytes"]


def test_speedscope_reads_ghc_json_in_true_milliseconds():
    profile = record_awkward()
    profile.report("-o", "x.json")
    shown = speedscope("x.json")["awkward_names.spin"]
    assert float(shown.removesuffix("ms")) == pytest.approx(profile.folded("time").own("spin") / 1000, abs=2)


def test_firefox_profiler_has_ticks_threads_marks_and_the_heap():
    profile = record_awkward(timeline=True)
    profile.report("-o", "x.firefox.json")
    info, main, helper, marks = firefox("x.firefox.json", "profile info", "thread functions --thread t-0",
                                        "thread functions --thread t-1", "thread markers --thread t-0")
    process, = info["processes"]
    assert HELPER_THREAD in process["threads"][1]["name"]
    assert process["counters"][0]["stats"][0]["value"] == profile.folded("peak").total
    assert own_costs(main)["spin"] == pytest.approx(profile.folded("time").own("spin") / 1000, rel=0.01)
    assert own_costs(helper)["helper"] == pytest.approx(profile.folded("time").own("helper") / 1000, rel=0.01)
    assert "spin" not in own_costs(helper)
    assert [kind["markerName"] for kind in marks["byType"]] == [MARK]


def test_firefox_profiler_weighs_other_metrics_without_a_timeline():
    record_awkward().report("-o", "x.firefox.json", "--metric=live", "--ignore=worker 2")
    functions, = firefox("x.firefox.json", "thread functions --thread t-0 --limit 100")
    kept = {name: size for name, size in KEPT.items() if name != "worker 2"}
    assert functions["weightType"] == "bytes" and own_costs(functions).items() >= kept.items()
    assert "worker 2" not in own_costs(functions)
