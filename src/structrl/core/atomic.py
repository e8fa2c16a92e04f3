"""Writing a file so that readers see the old content or the new, never a part."""

import itertools
import os
import secrets
import shutil
from pathlib import Path


def free_path(path: Path, content: bytes | None = None) -> Path:
    """`path`, or else `path` with a number, where no file is or one with this very `content`."""
    numbered = (path.with_stem(f"{path.stem}-{number}") for number in itertools.count(2))
    return next(
        each
        for each in itertools.chain([path], numbered)
        if not os.path.lexists(each) or (each.is_file() and each.read_bytes() == content)
    )


def write_atomically(path: str | os.PathLike[str], content: bytes, durable: bool = False) -> None:
    """Replace exactly `path` with `content`. With `durable`, that holds through a power cut too."""
    target = Path(path).resolve()
    if target.exists() and not target.is_file():  # A device or a pipe is written to, not replaced.
        target.write_bytes(content)
        return
    partial = target.with_name(f".{secrets.token_hex(8)}.partial")
    try:
        with partial.open("xb") as file:
            if target.exists():
                shutil.copymode(target, partial)
            file.write(content)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        partial.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from error
    finally:
        if partial.exists():
            partial.unlink()
