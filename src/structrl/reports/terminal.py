"""Printing to the terminal. Users' labels stay text: no markup, no control characters."""

import contextlib
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import zip_longest
from typing import TYPE_CHECKING, Any

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

if TYPE_CHECKING:
    from structrl.core.explanation import Section

_WIDTH_IN_A_FILE = 200
# Controls but the newline, marks that reorder a line, and what no encoding can write.
_UNPRINTABLE = r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"


def printable(text: str) -> str:
    return re.sub(_UNPRINTABLE, lambda found: repr(found[0])[1:-1], text)


def is_numeric(cells: Iterable[str]) -> bool:
    """Whether a column is mostly numbers and intervals, which are set flush right."""
    filled = [cell for cell in cells if cell]
    numbers = sum(bool(re.fullmatch(r"([-+\d.,e% ()]|to|never)+", cell)) for cell in filled)
    return 2 * numbers >= len(filled) > 0 and max(map(len, filled)) <= 32


def console(stderr: bool = False) -> Console:
    made = Console(stderr=stderr, markup=False, highlight=False, emoji=False)
    if not made.is_terminal:
        made.width = _WIDTH_IN_A_FILE
    return made


def print_table(title: str, columns: Iterable[str], rows: Iterable[Iterable[str]]) -> None:
    """On a narrow screen, intervals go below their numbers and words wrap. No number is cut."""
    screen, header = console(), list(map(printable, columns))
    by_column = list(zip_longest(header, *(map(printable, row) for row in rows), fillvalue=""))
    narrow = sum(max(map(len, column)) + 2 for column in by_column) > screen.width
    table = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    body = []
    for name, *cells in by_column:
        if is_numeric(cells):
            cells = [cell.replace(" (", "\n(") if narrow else cell for cell in cells]
            width = max(map(len, [*"\n".join(cells).splitlines(), *name.split()]))
            table.add_column(
                Text(name), justify="right", width=width if narrow else None, overflow="fold"
            )
        else:
            table.add_column(Text(name), overflow="fold")
        body.append(map(Text, cells))
    for row in zip(*body, strict=True):
        table.add_row(*row)
    screen.print(Text(printable(title), "bold"), table, "", sep="\n")


def print_section(section: "Section") -> None:
    from structrl.core.explanation import Table, cell_text

    if isinstance(section, Table):
        rows: Any = (map(cell_text, row) for row in section.rows)
        print_table(section.title, section.columns, rows)
    else:
        console().print(Text(printable(section.title), "bold"))
        console().print(printable("".join(f"  {line}\n" for line in section.text())))


@contextlib.contextmanager
def progress(
    description: str, total: int | None = None, shown: bool = True
) -> Iterator[Callable[[str, int], None]]:
    """A bar on a terminal, which moves while code compiles too. Yields `show(label, advance)`."""
    screen = console(stderr=True)
    if not (shown and screen.is_terminal):
        yield lambda label, advance: None
        return
    from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    counted = TextColumn("{task.completed}/{task.total}" if total else "")
    label = TextColumn("{task.description}", markup=False)
    columns = SpinnerColumn(), BarColumn(24), counted, TimeElapsedColumn(), label
    with Progress(*columns, console=screen, transient=True, refresh_per_second=5) as bar:
        task = bar.add_task(printable(description), total=total)
        yield lambda label, advance: bar.update(task, description=printable(label), advance=advance)
