"""Labels in CSV files: text in a spreadsheet, and the same label when read back."""

import re

# A spreadsheet runs a cell that begins with one of these as a formula, unless it is a number.
_FORMULA = re.compile(r"'*(?![+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?\Z)(\s*[=+\-@]|[\t\r\n])")


def to_cell(label: str) -> str:
    """`label` with an apostrophe before it if a spreadsheet would run it as a formula."""
    return f"'{label}" if _FORMULA.match(label) else label


def from_cell(cell: str) -> str:
    """The label that `to_cell` was given."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
