"""hp2ps, Ghostscript and flamegraph.pl read our heap profiles and folded stacks."""
import html
import re
import shutil
from pathlib import Path

import pytest
from harness import build, hp2ps, record, run

FLAMEGRAPH = "/usr/share/perl5/Devel/NYTProf/flamegraph.pl"
LONG_NAME = "f" * 6000
AWKWARD_SOURCE = f"""
#include "chores.h"
#include <prof.h>
CENTRE void {LONG_NAME}(void) {{ used(malloc(5000000)); }}
int main(void) {{
    const char *names[] = {{ "worker 2", "<W<[u8; 4]>>::show", "\\"quoted\\" (un(balanced", "bad\\xff\\n", "end\\\\" }};
    for (int i = 0; i < 5; i++) {{
        prof_enter(names[i]);
        used(malloc(1000000));
        compute(0.02);
        prof_mark(names[i]);
        prof_leave();
    }}
    {LONG_NAME}();
    compute(0.05);
}}
"""


def awkward():
    Path("awkward.c").write_text(AWKWARD_SOURCE)
    shutil.copy(build(Path("awkward.c").absolute()), "MARK")
    return record("./MARK", 'two "words', "(\\", exact=True)


def draw(profile, *arguments):
    """The PostScript that hp2ps makes, once Ghostscript has accepted it."""
    profile.report("-o", "heap.hp", *arguments)
    assert not run(hp2ps(), "-c", "heap.hp").stderr
    assert not run("gs", "-q", "-dSAFER", "-dBATCH", "-dNOPAUSE", "-sDEVICE=nullpage", "heap.ps").stdout
    return Path("heap.ps").read_text()


@pytest.mark.parametrize("by, label", [("stack", "make_shape/types"), ("site", "make_shape"), ("module", "heap_shapes"),
                                       ("type", "Circle"), ("size", "129-256_B"), ("kind", "new"),
                                       ("thread", "heap_shapes"), ("age", "young")])
def test_hp2ps_draws_every_breakdown(by, label):
    page = draw(record(build("heap_shapes.cc"), "types"), f"--by={by}")
    assert re.search(rf"moveto\n\(.*{label}.*\) show", page)


@pytest.mark.parametrize("arguments", [[], ["--by=site"], ["--by=module"], ["--by=site", "--width=0"], ["--top=2"]])
def test_hp2ps_takes_awkward_names(arguments):
    assert re.search(r"ffff|\)MARK", draw(awkward(), *arguments))
    assert Path("heap.hp").read_text().count("\nMARK ") == 5


def test_flamegraph_keeps_awkward_names_apart():
    awkward().report("--metric=bytes", "-o", "bytes.folded")
    result = run("perl", FLAMEGRAPH, "bytes.folded")
    titles = re.findall(r"<title>(.*) \(([\d,]+) samples", html.unescape(result.stdout))
    costs = {name: int(cost.replace(",", "")) for name, cost in titles}
    assert not result.stderr
    assert costs["worker_2"] == costs["(W([u8, 4]))::show"] == 1_000_000 and costs[LONG_NAME] == 5_000_000
