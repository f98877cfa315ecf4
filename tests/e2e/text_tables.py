"""Reads the tables of a text report."""
import re

UNITS = {"B": 1, "kB": 1e3, "MB": 1e6, "GB": 1e9, "ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1, "": 1}


def number(cell):
    """The value of a cell such as `~1,234`, `+1.20 MB` or `98%`; times are in seconds."""
    digits, _, unit = cell.strip("~%").replace(",", "").partition(" ")
    return float(digits) * UNITS[unit]


def cells(line):
    return re.split(r" {2,}", line.strip())


def tables(text, title):
    """Each table whose first column has this title, as a list of lines without the titles."""
    found = re.findall(rf"^ *{re.escape(title)}.*?  .*\n((?:(?! *\(.*;).+\n)+)", text, re.M)
    return [table.splitlines() for table in found]


def rows(text, title, index=0):
    """A table as a map from each row's first cell to its others, empty ones apart."""
    found = tables(text, title)
    assert found, f"no table of {title} in:\n{text}"
    return {name: rest for name, *rest in map(cells, found[index])}


def row(table, prefix):
    """The one row whose name starts so."""
    matches = [rest for name, rest in table.items() if name.startswith(prefix)]
    assert len(matches) == 1, f"{prefix} in {table}"
    return matches[0]


def outline(lines):
    """The paths of an indented table, each with the cells after its name."""
    path, paths = [], {}
    for line in lines:
        name, *rest = cells(line)
        path[len(line) - len(line.lstrip()):] = [name]
        paths["/".join(path)] = rest
    return paths


def total(text, name):
    """A figure of the heading, such as `total alloc`."""
    return number(re.search(rf"^\t{name} *= +(\S+)", text, re.M)[1])


def prose(text):
    return " ".join(text.split())
