"""Prints Markdown tables a row at a time, as the figures come in."""


class Table:
    def __init__(self, title, *headings, first_width=14):
        self.widths = [max(len(heading), 9) for heading in headings]
        self.widths[0] = max(self.widths[0], first_width)
        print(f"\n## {title}\n")
        self.row(*headings)
        self.row("-" * self.widths[0], *("-" * (width - 1) + ":" for width in self.widths[1:]))

    def row(self, label, *cells):
        padded = [label.ljust(self.widths[0]), *(cell.rjust(width) for cell, width in zip(cells, self.widths[1:]))]
        print(f"| {' | '.join(padded)} |", flush=True)


def times(ratio):
    return f"{ratio:.3f}x" if ratio < 2 else f"{ratio:.1f}x"


def mebibytes(size):
    return f"{size / 2**20:.1f} MiB"


def milliseconds(seconds):
    return f"{seconds * 1000:.1f} ms" if seconds < 0.1 else f"{seconds * 1000:.0f} ms"
