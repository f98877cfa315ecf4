"""tests/programs/awkward_names.cc, and what is known of it."""
from .profiles import record
from .programs import build

# The bytes that each allocates itself. These stay live to the end.
KEPT = {
    "Pool::operator new(unsigned long)": 110_000,
    "(anonymous namespace)::g()": 120_000,
    "f()::{lambda()#1}": 130_000,
    "<W<[u8; 4]>>::show": 140_000,
    "worker 2": 150_000,
    "length" * 1000: 160_000,
    "bad\\xff_byte": 170_000,
    "</script><!--<script><img src=x>&amp;": 180_000,
    "caf\u00e9\u00a0au\u2003lait": 190_000,
}
BYTES = KEPT | {"recurse": 50_000, "spike": 5_000_000, "grows": 300_000, "helper": 400_000}
MARK = "<i>half way</i>"
HELPER_THREAD = "<b>helper</b>"


def record_awkward(*arguments, **settings):
    return record(build("awkward_names.cc", "-g0"), *arguments, exact=True, **settings)
