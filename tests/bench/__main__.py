"""Measures what libprof costs, beside heaptrack and gperftools. With no names, every part on every program."""
import argparse
import dataclasses

from . import overhead, reports
from .profilers import MODES
from .table import Table
from .workloads import GROUPS, PROGRAMS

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

    def groups(self):
        """The chosen programs of each group, and all of them if that is another set."""
        groups = {group: chosen for group, members in GROUPS.items()
                  if (chosen := [name for name in self.programs if name in members])}
        return groups | ({"all": self.programs} if len(groups) > 1 else {})


def parse_arguments():
    names = "".join(f"  {name:14}{part.__doc__}\n" for name, part in PARTS.items())
    groups = "".join(f"  {name:14}{' '.join(programs)}\n" for name, programs in GROUPS.items())
    parser = argparse.ArgumentParser(prog="python3 -m bench", description=__doc__,
                                     epilog=f"parts:\n{names}\ngroups and their programs:\n{groups}",
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME",
                        help="a part, a group, a program, or a mode: default or exact")
    parser.add_argument("--no-peers", action="store_true", help="skip heaptrack and gperftools")
    parser.add_argument("--rounds", type=int, default=5, metavar="N", help="runs for each figure (5)")
    arguments = parser.parse_intermixed_args()
    asked = {name for word in arguments.names for name in GROUPS.get(word, [word])}
    for name in asked - {*PARTS, *PROGRAMS, *MODES}:
        parser.error(f"{name} is no part, group, program or mode; see --help")

    def chosen(known):
        return [name for name in known if name in asked] or list(known)

    return Plan(chosen(PARTS), chosen(PROGRAMS), {name: MODES[name] for name in chosen(MODES)},
                not arguments.no_peers, arguments.rounds)


def main():
    plan = parse_arguments()
    results = [result for name in plan.parts for result in PARTS[name](plan)]
    if results:
        what, measured, target = (max(map(len, column)) for column in zip(*results))
        table = Table("Against the targets", "What", "Measured".rjust(measured), "At most".rjust(target),
                      first_width=what)
        for result in results:
            table.row(*result)


main()
