"""Each filter, through each format that names functions."""
import gzip
import json
import re
from pathlib import Path

import pytest
from harness import build, record

FORMATS = "text folded hp html ghc json pprof speedscope firefox callgrind massif".split()
SOURCE = """
#include <pthread.h>
#include <stdlib.h>
void *volatile kept;
void *xmalloc(size_t size) { return kept = malloc(size); }
void apple(void) { xmalloc(1000000); }
void banana(void) { xmalloc(2000000); }
void cherry(void) { xmalloc(3000000); }
void *orchard(void *unused) { cherry(); return unused; }
int main(void)
{
    pthread_t thread;
    apple(), banana();
    pthread_create(&thread, NULL, orchard, NULL);
    return pthread_join(thread, NULL);
}
"""
FRUIT = {"apple", "banana", "cherry"}


@pytest.fixture
def profile(tmp_path_factory):
    source = tmp_path_factory.getbasetemp() / "fruit.c"
    source.write_text(SOURCE)
    return record(build(source, "-O0"), exact=True, no_ticks=True)  # a tick in a wrapper would show it


def in_ghc_json(text):
    exported = json.loads(text)
    nodes = [exported["profile"]]
    for node in nodes:
        nodes += node["children"]
    return [centre["label"] for centre in exported["cost_centres"] if centre["id"] in {node["id"] for node in nodes}]


def in_speedscope(text):
    exported = json.loads(text)
    return [exported["shared"]["frames"][event["frame"]]["name"] for event in exported["profiles"][0]["events"]]


def in_firefox(text):
    exported = json.loads(text)
    shared, stacks = exported["shared"], [stack for one in exported["threads"] for stack in one["samples"]["stack"]]
    for stack in stacks:
        stacks += filter(None, [shared["stackTable"]["prefix"][stack]])
    functions = [shared["frameTable"]["func"][shared["stackTable"]["frame"][stack]] for stack in stacks]
    return [shared["stringArray"][shared["funcTable"]["name"][function]] for function in functions]


def in_page(text):
    data = json.loads(re.search(rb'type="application/json"[^>]*>(.*?)</script>', text, re.S)[1])
    return [data["centres"]["name"][centre] for centre in data["tree"]["centre"]]


# These have tables of names, which must hold just those that a stack refers to.
READERS = {"json": in_ghc_json, "speedscope": in_speedscope, "firefox": in_firefox, "html": in_page}


def shown(profile, format, names, *options):
    profile.report(f"--format={format}", "--metric=live", "-o", "out", *options)
    written = Path("out").read_bytes()
    text = gzip.decompress(written) if format == "pprof" else written
    found = {name for name in names if name.encode() in text}
    if format in READERS:
        assert found == names & set(READERS[format](written))
    return found


@pytest.mark.parametrize("format", FORMATS)
def test_filters_work_with(profile, format):
    assert shown(profile, format, FRUIT) == FRUIT
    assert shown(profile, format, FRUIT, "--focus=b*a") == {"banana"}
    assert shown(profile, format, FRUIT, "--ignore=apple,orchard") == {"banana"}
    assert shown(profile, format, FRUIT, "--subsume=banana") == {"apple", "cherry"}
    assert shown(profile, format, FRUIT, "--thread=orchard") == {"cherry"}
    assert shown(profile, format, FRUIT, "--focus=libc") == set()


@pytest.mark.parametrize("format", "folded json pprof speedscope firefox callgrind".split())
def test_exports_of_whole_stacks_fold_wrappers_on_request(profile, format):
    assert shown(profile, format, {"xmalloc"}) == shown(profile, format, {"xmalloc"}, "--wrappers=keep") == {"xmalloc"}
    assert shown(profile, format, FRUIT | {"xmalloc"}, "--wrappers=fold") == FRUIT


STANDARD_THREADS = {"cc": """#include <cstdlib>
#include <future>
void *volatile kept;
void apple(int size) { kept = malloc(size); }
void banana(int size) { kept = malloc(size); }
int main() { std::thread(apple, 1000000).join(); std::async(std::launch::async, banana, 2000000).get(); }
""", "rs": """fn apple() { drop(vec![1u8; 1000000]); }
fn banana() { drop(vec![1u8; 2000000]); }
fn main() { std::thread::spawn(apple).join().unwrap(); std::thread::spawn(banana).join().unwrap(); }
"""}


@pytest.mark.parametrize("language", STANDARD_THREADS)
def test_a_standard_librarys_threads_are_known_by_what_they_run(language):
    source = Path(f"fruit.{language}").absolute()
    source.write_text(STANDARD_THREADS[language])
    profile = record(build(source), exact=True)
    assert re.search(r"#3 \(\S*banana\) .*\n.*#2 \(\S*apple\) ", profile.report("--by=thread", "--metric=bytes"))
    assert profile.folded("bytes", "--thread=*banana").total == pytest.approx(2000000, abs=2000)
