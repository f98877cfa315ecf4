"""Reads --format=stats-json. The arguments are prof-report's: files and filters."""
import json

from .profiles import report


def stats(*arguments):
    return json.loads(report("--format=stats-json", *arguments).stdout)


def calls(*arguments):
    return {call["name"]: call for call in stats(*arguments)["calls"]}


def messages(direction, *arguments):
    """The count, bytes and largest size that each call has "sent" or "received"."""
    return {name: (call[direction]["count"], call[direction]["bytes"], call[direction]["largest"])
            for name, call in calls(*arguments).items() if call[direction]["count"]}
