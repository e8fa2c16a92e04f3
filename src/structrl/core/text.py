"""Reading a user's text file."""

import codecs
import os
from pathlib import Path

import charset_normalizer

from structrl.core.errors import StructRLError

ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
_MARKS = codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE


def read_text(path: str | os.PathLike[str]) -> str:
    """The text of a file saved as UTF-8, UTF-16 or Windows-1252, with Unix line ends."""
    try:
        content = Path(path).read_bytes()
    except OSError as error:
        raise StructRLError(f"Cannot read {os.fspath(path)}: {error.strerror}.") from error
    # Without a byte-order mark, UTF-16 shows by the zero byte in each Latin letter.
    zeros = [content[side:400:2].count(0) for side in (0, 1)]
    if not content.startswith(_MARKS) and 4 * max(zeros) > len(content[:400]):
        content = _MARKS[zeros[0] > zeros[1]] + content
    readings = charset_normalizer.from_bytes(content, cp_isolation=ENCODINGS, threshold=1e9)
    if not readings:
        raise StructRLError(f"{os.fspath(path)} is not text in UTF-8, UTF-16 or Windows-1252.")
    # The library's own ranking takes a short UTF-8 file with a symbol or two for Windows-1252.
    text = str(min(readings, key=lambda reading: ENCODINGS.index(reading.encoding)))
    return text.replace("\r\n", "\n").replace("\r", "\n")
