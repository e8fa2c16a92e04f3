"""A table from a CSV file or a DataFrame, whose faults are named by line."""

import collections
import contextlib
import csv
import io
import itertools
import re
import unicodedata
from collections.abc import Callable, Collection
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from structrl.core.arrays import Flags, Floats, Ints
from structrl.core.errors import StructRLError
from structrl.files.labels import from_cell
from structrl.files.numbers import decimal_mark, to_floats

SEPARATORS = ",;\t|"
LINES_ABOVE_HEADER = 100

_FLAGS = {
    **dict.fromkeys(["true", "t", "yes", "y", "1", "1.0", "1,0"], True),
    **dict.fromkeys(["false", "f", "no", "n", "0", "0.0", "0,0", ""], False),
}


def column_key(name: object) -> str:
    """The same for `Next State`, `next-state`, `nextState` and `next_state`."""
    text = unicodedata.normalize("NFKC", str(name)).casefold()
    return re.sub(r"[\s_.\"-]", "", text).replace("′", "'").replace("’", "'")


class Column(NamedTuple):
    """Row i holds `values[codes[i]]`. An empty cell is the empty text."""

    codes: Ints
    values: list[Any]

    def where(self, test: Callable[[Any], bool]) -> Flags:
        return np.fromiter(map(test, self.values), bool, len(self.values))[self.codes]

    @property
    def empty(self) -> Flags:
        return self.where(lambda value: isinstance(value, str) and not value.strip())


class Sheet:
    """The rows that are not empty. Columns are given by position in `names`."""

    def __init__(
        self,
        source: str,
        frame: pd.DataFrame,
        names: list[str],
        place: Callable[[int], str],
        separator: str = "",
    ) -> None:
        """`place` describes a row of `frame`, and `separator` is empty unless it is from a file."""
        self.source, self.names, self.separator = source, names, separator
        self._frame, self._place = frame, place
        self._rows = np.arange(len(frame))
        self._columns: dict[int, Column] = {}
        blank = self.column(0).empty
        for position in range(1, len(names)):
            if blank.any():
                blank[blank] = _factorized(frame.iloc[blank, position]).empty
        if blank.any():
            self._rows, self._columns = np.flatnonzero(~blank), {}
        if not len(self._rows):
            raise StructRLError(f"{source} has no rows below its header.")

    def __len__(self) -> int:
        return len(self._rows)

    def fault(self, row: int | np.integer[Any], cause: str) -> StructRLError:
        return StructRLError(f"{self._place(int(self._rows[row]))} of {self.source}: {cause}.")

    def refuse(self, wrong: Flags, position: int, cause: str) -> None:
        """Name the first row that is `wrong`, with what it holds in one column."""
        if wrong.any():
            row, (codes, values) = wrong.argmax(), self.column(position)
            value = values[codes[row]]
            held = repr(value[:60]) if isinstance(value, str) else str(value)
            held = "empty" if held == "''" else held
            raise self.fault(row, f"{self.names[position]} is {held}{cause}")

    def column(self, position: int) -> Column:
        if position not in self._columns:
            try:
                self._columns[position] = _factorized(self._frame.iloc[self._rows, position])
            except TypeError as error:
                raise StructRLError(
                    f"The column {self.names[position]} of {self.source} must hold labels, numbers "
                    f"or tuples ({error})."
                ) from error
        return self._columns[position]

    def labels(self, position: int) -> Column:
        """A file's cells as typed, less the spaces around them. A DataFrame's own values."""
        codes, values = self.column(position)
        if self.separator:
            values = [from_cell(unicodedata.normalize("NFC", cell.strip())) for cell in values]
        return Column(codes, values)

    def flags(self, position: int) -> Flags:
        column = self.column(position)
        parsed = Column(column.codes, [_FLAGS.get(str(v).strip().lower()) for v in column.values])
        self.refuse(parsed.where(lambda flag: flag is None), position, "; write true or false")
        return parsed.where(bool)

    def numbers(self, positions: list[int], decimal: str | None = None) -> list[Floats]:
        """These columns as finite numbers, which share one decimal mark."""
        typed = [p for p in positions if not pd.api.types.is_numeric_dtype(self._frame.iloc[:, p])]
        texts = {p: [str(value).strip() for value in self.column(p).values] for p in typed}
        mark = decimal or decimal_mark(list(itertools.chain(*texts.values())), self.separator)
        columns = []
        for position in positions:
            if position in texts:
                column = to_floats(texts[position], mark)[self.column(position).codes]
            else:
                column = self._frame.iloc[self._rows, position].to_numpy(float, na_value=np.nan)
            advice = {
                None: ', which can be read in two ways: pass decimal="." or decimal=","',
                ",": ", not a finite number with a decimal comma",
                ".": ", not a finite number",
            }
            self.refuse(~np.isfinite(column), position, advice[mark])
            columns.append(column)
        return columns


def _factorized(cells: pd.Series) -> Column:
    codes, values = pd.factorize(cells)
    # A missing value has the code −1, which then picks the last.
    return Column(codes, values.tolist() + [""] * bool(len(codes) and codes.min() < 0))


def sheet_of_frame(frame: pd.DataFrame) -> Sheet:
    if not len(frame.columns):
        raise StructRLError("The DataFrame has no columns.")
    names = [str(name) for name in frame.columns]
    return Sheet("the DataFrame", frame, names, lambda row: f"Row {frame.index[row]}")


def find_header(text: str, known: Collection[str]) -> re.Match[str] | None:
    """Among the first lines, the one with the most `known` column keys, if it has two."""

    def merit(line: re.Match[str]) -> tuple[bool, bool, int]:
        cells = re.split(f"[{SEPARATORS}]", line[0])
        count = len({key for key in map(column_key, cells) if key in known})
        # A row may hold labels such as S, A and R, but it also holds a number.
        return count >= 2, not any(re.match(r'[\s"+\-−.]*\d', cell) for cell in cells), count

    lines = itertools.islice(re.finditer(r".+", text), LINES_ABOVE_HEADER)
    best = max(lines, key=merit, default=None)
    return best if best is not None and merit(best)[0] else None


def sheet_of_text(text: str, source: str, header: re.Match[str]) -> Sheet:
    try:
        separator = csv.Sniffer().sniff(header[0], SEPARATORS).delimiter
    except csv.Error:
        raise StructRLError(f"The header of {source} has no one separator.") from None
    above = text.count("\n", 0, header.start())
    body = text[header.start() :].rstrip().removesuffix("```").encode()

    def records() -> Any:
        lines = io.TextIOWrapper(io.BytesIO(body), "utf-8")
        return csv.reader(lines, delimiter=separator, skipinitialspace=True)

    def place(row: int) -> str:
        reader = records()  # A quoted cell may span lines, so they are counted only on a fault.
        with contextlib.suppress(csv.Error):
            collections.deque(itertools.islice(reader, row + 1), maxlen=0)
        return f"Line {above + reader.line_num + 1}"

    names = [from_cell(name.strip()) for name in next(records())]
    try:
        frame = pd.read_csv(
            io.BytesIO(body),
            sep=separator,
            names=range(len(names) + 1),  # One more, for a separator that ends each row.
            dtype=object,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        ).iloc[1:]
    except pd.errors.ParserError as error:
        raise _unparsed(str(error), source, place, len(names)) from error
    sheet = Sheet(source, frame, [*names, ""], place, separator)
    if (surplus := ~sheet.column(len(names)).empty).any():
        raise sheet.fault(surplus.argmax(), _TOO_MANY.format(len(names)))
    return sheet


_TOO_MANY = "there are more cells than the header's {}; put quotes around a cell with a separator"


def _unparsed(message: str, source: str, place: Callable[[int], str], width: int) -> StructRLError:
    if found := re.search(r"fields in line (\d+)", message):
        return StructRLError(f"{place(int(found[1]) - 2)} of {source}: {_TOO_MANY.format(width)}.")
    if found := re.search(r"string starting at row (\d+)", message):
        return StructRLError(f"{place(int(found[1]) - 1)} of {source}: a quote is never closed.")
    return StructRLError(f"{source} cannot be read as a table: {message}")
