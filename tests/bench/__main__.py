"""Measures what libprof costs, beside heaptrack and gperftools. With no names, every part on every program."""
import argparse
import dataclasses

from . import overhead, reports
from .profilers import MODES
from .table import Table
from .workloads import PROGRAMS

PARTS = {part.__name__: part for part in overhead.PARTS + reports.PARTS}


@dataclasses.dataclass
class Plan:
    parts: list
    programs: list
    modes: dict
    peers: bool
    rounds: int

    def jobs(self):
        return ((name, PROGRAMS[name]()) for name in self.programs)


def parse_arguments():
    names = "".join(f"  {name:14}{part.__doc__}\n" for name, part in PARTS.items())
    parser = argparse.ArgumentParser(prog="python3 -m bench", description=__doc__,
                                     epilog=f"parts:\n{names}\nprograms:\n  {' '.join(PROGRAMS)}",
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME", help="a part, a program, or a mode: default or exact")
    parser.add_argument("--no-peers", action="store_true", help="skip heaptrack and gperftools")
    parser.add_argument("--rounds", type=int, default=5, metavar="N", help="runs for each figure (5)")
    arguments = parser.parse_intermixed_args()
    for name in set(arguments.names) - {*PARTS, *PROGRAMS, *MODES}:
        parser.error(f"{name} is no part, program or mode; see --help")

    def chosen(known):
        return [name for name in known if name in arguments.names] or list(known)

    return Plan(chosen(PARTS), chosen(PROGRAMS), {name: MODES[name] for name in chosen(MODES)},
                not arguments.no_peers, arguments.rounds)


def main():
    plan = parse_arguments()
    results = [result for name in plan.parts for result in PARTS[name](plan)]
    if results:
        table = Table("Against the targets", "What", "Measured".rjust(max(len(row[1]) for row in results)), "At most",
                      first_width=max(len(row[0]) for row in results))
        for result in results:
            table.row(*result)


main()
