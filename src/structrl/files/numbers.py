"""Numbers as people type them: with a decimal point or a decimal comma, and digits in groups."""

import math
import re

import numpy as np

from structrl.core.arrays import Floats

_OTHER = {".": ",", ",": "."}
_EITHER = re.compile(r"[+\-−]?[1-9]\d{0,2}[.,]\d{3}")  # 1.500 is 1.5 to some and 1500 to others
_LAST_MARK = re.compile(r"[+\-−]?[\d\s.,]*?([.,])\d*(?:[eE][+\-−]?\d+)?")
_GROUPED = {
    mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}([\s{other}]\d{{3}})+([{mark}]\d*)?")
    for mark, other in _OTHER.items()
}


def decimal_mark(cells: list[str], separator: str) -> str | None:
    """The mark of the first number that leaves no doubt. None if the cells can be read two ways."""
    doubtful = set()
    for cell in cells:
        if ("." in cell or "," in cell) and (found := _LAST_MARK.fullmatch(cell)):
            if not _EITHER.fullmatch(cell):
                return _OTHER[found[1]] if cell.count(found[1]) > 1 else found[1]
            doubtful.add(found[1])
    usual = "," if separator == ";" else "."
    return "." if not doubtful else usual if doubtful == {usual} else None


def to_floats(cells: list[str], mark: str | None) -> Floats:
    """NaN for a cell that is no number with this decimal mark or, without one, that has a mark."""
    return np.fromiter((_to_float(cell, mark) for cell in cells), float, len(cells))


def _to_float(cell: str, mark: str | None) -> float:
    if "_" in cell:  # Python would read 1_5 as 15.
        return math.nan
    try:
        if mark == "." or "." not in cell:
            return float(cell.replace(",", ".") if mark == "," else cell)
    except ValueError:
        pass
    if "−" in cell:
        return _to_float(cell.replace("−", "-"), mark)
    if mark is not None and _GROUPED[mark].fullmatch(cell):
        return float(re.sub(rf"[\s{_OTHER[mark]}]", "", cell).replace(",", "."))
    return math.nan
