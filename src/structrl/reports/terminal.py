"""Printing to the terminal. Users' labels stay text: no markup, no control characters."""

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

if TYPE_CHECKING:
    from structrl.core.explanation import Section

_WIDTH_IN_A_FILE = 200


def printable(text: str) -> str:
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", lambda found: repr(found[0])[1:-1], text)


def console(stderr: bool = False) -> Console:
    made = Console(stderr=stderr, markup=False, highlight=False, emoji=False)
    if not made.is_terminal:
        made.width = _WIDTH_IN_A_FILE
    return made


def print_table(title: str, columns: Iterable[str], rows: Iterable[Iterable[str]]) -> None:
    table = RichTable(
        title=Text(printable(title), "bold"), title_justify="left", box=box.SIMPLE_HEAD
    )
    for column in columns:
        table.add_column(Text(printable(column)), overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    console().print(table)


def print_section(section: "Section") -> None:
    from structrl.core.explanation import Table, cell_text

    if isinstance(section, Table):
        rows: Any = (map(cell_text, row) for row in section.rows)
        print_table(section.title, section.columns, rows)
    else:
        console().print(Text(printable(section.title), "bold"))
        console().print(printable("".join(f"  {line}\n" for line in section.text())))
