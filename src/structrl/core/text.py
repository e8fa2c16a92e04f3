"""Reading a user's text file."""

import os
from pathlib import Path

import charset_normalizer

from structrl.core.errors import StructRLError


def read_text(path: str | os.PathLike[str]) -> str:
    """The text of a file saved as UTF-8, UTF-16 or Windows-1252, without a byte-order mark."""
    try:
        content = Path(path).read_bytes()
    except OSError as error:
        raise StructRLError(f"Cannot read {os.fspath(path)}: {error.strerror}.") from error
    encodings = ["utf_8", "utf_16", "cp1252"]
    text = charset_normalizer.from_bytes(content, cp_isolation=encodings, threshold=1e9).best()
    if text is None:
        raise StructRLError(f"{os.fspath(path)} is not text in UTF-8, UTF-16 or Windows-1252.")
    return str(text)
