"""Reading a user's text file."""

import os
from pathlib import Path

import charset_normalizer

from structrl.core.errors import StructRLError

ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def read_text(path: str | os.PathLike[str]) -> str:
    """The text of a file saved as UTF-8, UTF-16 or Windows-1252, with Unix line ends."""
    try:
        content = Path(path).read_bytes()
    except OSError as error:
        raise StructRLError(f"Cannot read {os.fspath(path)}: {error.strerror}.") from error
    readings = charset_normalizer.from_bytes(content, cp_isolation=ENCODINGS, threshold=1e9)
    if not readings:
        raise StructRLError(f"{os.fspath(path)} is not text in UTF-8, UTF-16 or Windows-1252.")
    # The library's own ranking takes a short UTF-8 file with a symbol or two for Windows-1252.
    text = str(min(readings, key=lambda reading: ENCODINGS.index(reading.encoding)))
    return text.replace("\r\n", "\n").replace("\r", "\n")
