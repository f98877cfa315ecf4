"""Folded stacks, and sums over them."""
import collections
import re


def is_named(frame, name):
    """A string must be the whole name; a compiled pattern may match any part of it."""
    return name.search(frame) if isinstance(name, re.Pattern) else frame == name


def passes_through(stack, names):
    frames = iter(stack)
    return all(any(is_named(frame, name) for frame in frames) for name in names)


class Folded:
    """`stacks` maps each stack, a tuple of names with the root first, to its own cost."""

    def __init__(self, text):
        self.stacks = collections.Counter()
        for line in filter(None, text.split("\n")):
            stack, cost = line.rsplit(" ", 1)
            self.stacks[tuple(stack.split(";"))] += int(cost)
        self.total = sum(self.stacks.values())
        self.names = {frame for stack in self.stacks for frame in stack}

    def own(self, name):
        """The cost of the stacks that end in `name`."""
        return sum(cost for stack, cost in self.stacks.items() if is_named(stack[-1], name))

    def inherited(self, *names):
        """The cost of the stacks that pass through all of `names` in this order, each stack counted once."""
        return sum(cost for stack, cost in self.stacks.items() if passes_through(stack, names))

    def __repr__(self):
        return "\n".join(f"{';'.join(stack)[-300:]} {cost}" for stack, cost in self.stacks.most_common(12))
