"""Tables as CSV, Markdown and LaTeX. Users' labels stay text in each."""

import csv
import io
import math
import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any

from structrl.core.explanation import Table, cell_text
from structrl.files.labels import to_cell
from structrl.reports.terminal import is_numeric, printable

_LATEX = {
    **{mark: f"\\{mark}" for mark in "&%$#_{}"},
    **{mark: f"{{{mark}}}" for mark in "[]*"},  # After \\ they would be its arguments.
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "µ": r"$\mu$",
    "−": "$-$",
    "→": r"$\to$",
    "≤": r"$\le$",
    "≥": r"$\ge$",
    **{
        letter: f"$\\{unicodedata.name(letter).split()[-1].lower().replace('lamda', 'lambda')}$"
        for letter in "αβγδεζηθικλμνξπρστυφχψω"
    },
}


def number_text(value: float | None) -> str:
    """Four significant digits, or a whole number from a thousand up."""
    if value is None or math.isnan(value):
        return ""
    if math.isinf(value):
        return "never"
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e12 else f"{value + 0.0:.4g}"


def estimate_text(row: Mapping[str, Any], name: str) -> str:
    """`row[name]`, and in brackets the interval from `name_low` to `name_high` if there is one."""
    value, low, high = (number_text(row.get(name + end)) for end in ("", "_low", "_high"))
    return f"{value} ({low} to {high})" if low and (low, high) != ("never", "never") else value


def to_csv(rows: Sequence[Mapping[str, Any]]) -> str:
    """One line per mapping. A missing number is an empty cell."""
    file = io.StringIO()
    columns = list(dict.fromkeys(name for row in rows for name in row))
    writer = csv.writer(file)
    writer.writerow(map(_csv_cell, columns))
    writer.writerows([_csv_cell(row.get(name)) for name in columns] for row in rows)
    return file.getvalue()


def _csv_cell(value: Any) -> Any:
    if isinstance(value, float | int | None):
        return None if value != value else value
    return to_cell(printable(str(value)))


def cells_of(table: Table) -> tuple[list[list[str]], list[bool]]:
    """The header and the rows as text on one line, and which columns hold numbers."""
    rows = [table.columns, *table.rows]
    cells = [[printable(cell_text(cell)).replace("\n", " ") for cell in row] for row in rows]
    return cells, [is_numeric(column[1:]) for column in zip(*cells, strict=False)]


def to_markdown(table: Table) -> str:
    def escaped(text: str) -> str:
        return re.sub(r"([\\`*_\[\]|~$#@])", r"\\\1", text).translate(entities)

    entities = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
    (header, *rows), numeric = cells_of(table)
    rule = ["---:" if right else ":---" for right in numeric]
    lines = [map(escaped, header), rule, *(map(escaped, row) for row in rows)]
    title = escaped(printable(table.title).replace("\n", " "))
    return f"**{title}**\n\n" + "".join(f"| {' | '.join(line)} |\n" for line in lines)


def to_latex(table: Table) -> str:
    """A `tabular` that needs no package."""
    cells, numeric = cells_of(table)
    marks = str.maketrans(_LATEX)

    def line(row: list[str]) -> str:
        texts = [cell.translate(marks) for cell in row]
        signed = [re.sub(r"(?<!e)-(?=\d)", "$-$", text) for text in texts]
        chosen = (b if right else a for a, b, right in zip(texts, signed, numeric, strict=False))
        return " & ".join(chosen) + r" \\"

    header, *rows = map(line, cells)
    alignment = "".join("r" if right else "l" for right in numeric)
    title = " ".join(printable(table.title).translate(marks).splitlines())
    body = [r"\hline", header, r"\hline", *rows, r"\hline"]
    return "\n".join(
        [f"% {title}", rf"\begin{{tabular}}{{{alignment}}}", *body, "\\end{tabular}\n"]
    )
