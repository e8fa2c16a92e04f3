"""The file of a saved agent: a zip of JSON and NumPy arrays, whose comment is its SHA-256."""

import contextlib
import hashlib
import io
import json
import os
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from structrl.core.atomic import write_atomically
from structrl.core.encoding import Decoder, Encoder
from structrl.core.errors import StructRLError
from structrl.core.explanation import Explanation

FORMAT = 1
HEADER = "structrl-agent.json"
_DIGITS = 64
_SIGNS_OF_DAMAGE = (
    LookupError,
    ValueError,
    TypeError,
    AttributeError,
    ArithmeticError,
    RecursionError,
    MemoryError,
    EOFError,
    zipfile.BadZipFile,
    zlib.error,
)


def write_archive(
    path: str | os.PathLike[str], header: dict[str, Any], parts: dict[str, Any]
) -> None:
    """`header` is JSON as it stands. Each of `parts` is encoded, and can be read by itself."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:

        def member(name: str) -> Any:
            return archive.open(name, "w", force_zip64=True)

        with member(HEADER) as file:
            file.write(json.dumps({"format": FORMAT, **header}, indent=1).encode())
        for name, value in parts.items():
            encoder = Encoder()
            document = {"value": encoder.encode(value), "classes": encoder.classes}
            with member(f"{name}.json") as file:
                file.write(json.dumps(document | {"arrays": len(encoder.arrays)}).encode())
            for position, array in enumerate(encoder.arrays):
                with member(f"{name}/{position}.npy") as file:
                    np.save(file, array, allow_pickle=False)
        archive.comment = b"0" * _DIGITS
    content = buffer.getvalue()[:-_DIGITS]
    write_atomically(path, content + _checksum(content), durable=True)


def _checksum(content: bytes) -> bytes:
    return hashlib.sha256(content).hexdigest().encode()


class Archive:
    """A file that has passed its checksum."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.name = os.fspath(path)
        try:
            content = Path(path).read_bytes()
        except OSError as error:
            raise StructRLError(f"Cannot read {self.name}: {error.strerror}.") from error
        if HEADER.encode() not in content[:100]:
            raise StructRLError(f"{self.name} is not a saved agent, or its beginning is damaged.")
        if _checksum(content[:-_DIGITS]) != content[-_DIGITS:]:
            raise self.damaged("its checksum does not match, so it was cut short or changed")
        with self.reading():
            self._zip = zipfile.ZipFile(io.BytesIO(content))
            self.header: dict[str, Any] = json.loads(self._zip.read(HEADER))
            if self.header["format"] != FORMAT:
                raise StructRLError(
                    f"{self.name} has format {self.header['format']}, and this version of structrl "
                    f"reads format {FORMAT}. Upgrade structrl."
                )

    def damaged(self, cause: str) -> StructRLError:
        return StructRLError(f"{self.name} is damaged: {cause}.")

    @contextlib.contextmanager
    def reading(self) -> Iterator[None]:
        """Report content that makes no sense as damage."""
        try:
            yield
        except StructRLError:
            raise
        except _SIGNS_OF_DAMAGE as error:
            raise self.damaged(f"{type(error).__name__} ({error})") from error

    def part(self, name: str, examples: Any = ()) -> Any:
        """`examples` holds values of the user's own classes, to tell them from their namesakes."""
        with self.reading():
            document = json.loads(self._zip.read(f"{name}.json"))
            arrays = [
                np.load(self._zip.open(f"{name}/{position}.npy"), allow_pickle=False)
                for position in range(document["arrays"])
            ]
            return Decoder(arrays, document["classes"], examples).decode(document["value"])

    def explanation(self) -> Explanation:
        with self.reading():
            return Explanation.from_data(self.part("explanation"))


def load_explanation(path: str | os.PathLike[str]) -> Explanation:
    """What a saved agent had learned. It needs neither the domain nor the agent's class."""
    return Archive(path).explanation()
