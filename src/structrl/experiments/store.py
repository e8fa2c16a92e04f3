"""A directory of results: every finished run, and the files made from them."""

import contextlib
import functools
import hashlib
import json
import os
import platform
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from importlib import metadata
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import structrl
from structrl.core.arrays import Floats
from structrl.core.atomic import write_atomically
from structrl.core.errors import StructRLError

DATABASE = "runs.sqlite"
FORMAT = 0x73726C01  # "srl" and the version, as SQLite's application_id
_LIBRARIES = ("numpy", "numba", "gymnasium", "jax")
_SCHEMA = f"""
BEGIN IMMEDIATE;
PRAGMA application_id = {FORMAT};
CREATE TABLE IF NOT EXISTS studies (kind TEXT PRIMARY KEY, description TEXT);
CREATE TABLE IF NOT EXISTS files (name TEXT, sha256 TEXT, PRIMARY KEY (name, sha256));
CREATE TABLE IF NOT EXISTS runs (
    key TEXT, seed INTEGER, agent TEXT, numbers BLOB, seconds REAL, versions TEXT, learned TEXT,
    PRIMARY KEY (key, seed)
);
COMMIT;
"""
_ADVICE = "Choose another directory, or pass --overwrite (overwrite=True)."


class Result(NamedTuple):
    """One finished run. `learned` is its agent's explanation, as JSON."""

    numbers: Floats
    seconds: float
    versions: str
    learned: str | None = None


@functools.cache
def versions() -> str:
    found = [f"structrl {structrl.__version__}", f"Python {platform.python_version()}"]
    for library in _LIBRARIES:
        with contextlib.suppress(metadata.PackageNotFoundError):
            found.append(f"{library} {metadata.version(library)}")
    return ", ".join(found)


class Store:
    """Runs are filed under a key of their domain, agent and settings, and are never deleted."""

    def __init__(self, directory: Path, database: sqlite3.Connection, overwrite: bool) -> None:
        self.directory, self._database, self._overwrite = directory, database, overwrite

    def runs(self, key: str) -> dict[int, Result]:
        query = "SELECT seed, numbers, seconds, versions, learned FROM runs WHERE key = ?"
        return {
            seed: Result(np.frombuffer(numbers, "<f8"), *rest)
            for seed, numbers, *rest in self._database.execute(query, [key])
        }

    def add(self, key: str, seed: int, agent: str, result: Result) -> None:
        row = key, seed, ascii(agent)[1:-1], result.numbers.astype("<f8").tobytes(), *result[1:]
        self._database.execute("INSERT OR REPLACE INTO runs VALUES (?, ?, ?, ?, ?, ?, ?)", row)

    def add_missing(self, key: str, agent: str, runs: Mapping[int, Result]) -> None:
        query = "SELECT seed, learned IS NOT NULL FROM runs WHERE key = ?"
        explained = dict(self._database.execute(query, [key]).fetchall())
        for seed, result in runs.items():
            if seed not in explained or (result.learned and not explained[seed]):
                self.add(key, seed, agent, result)

    def description(self, kind: str) -> dict[str, Any] | None:
        query = "SELECT description FROM studies WHERE kind = ?"
        found = self._database.execute(query, [kind]).fetchone()
        return None if found is None else dict(json.loads(found[0]))

    def claim(self, kind: str, description: Mapping[str, Any], files: Iterable[str]) -> None:
        """Make this the directory's study of its kind, unless that loses another or a file.

        A study may take over from one that it contains: the same, with more seeds or agents.
        """
        old = self.description(kind)
        if not self._overwrite and old is not None and (change := _change(old, description)):
            raise StructRLError(f"{self.directory} holds another study: {change}. {_ADVICE}")
        self._check_ours(files)
        row = kind, json.dumps(description)
        self._database.execute("INSERT OR REPLACE INTO studies VALUES (?, ?)", row)

    def write(self, files: Mapping[str, bytes], possible: Iterable[str]) -> None:
        """Write `files`, and remove what an earlier study left of the `possible` others."""
        self._check_ours(files)
        for name, content in files.items():
            # Noted first, so that a file is known as ours wherever the process is killed.
            row = name, hashlib.sha256(content).hexdigest()
            self._database.execute("INSERT OR IGNORE INTO files VALUES (?, ?)", row)
            write_atomically(self.directory / name, content)
        for name in possible:
            if name not in files and self._is_ours(name):
                (self.directory / name).unlink()

    def _is_ours(self, name: str) -> bool:
        path = self.directory / name
        if not path.is_file():
            return False
        row = name, hashlib.sha256(path.read_bytes()).hexdigest()
        query = "SELECT 1 FROM files WHERE name = ? AND sha256 = ?"
        return self._database.execute(query, row).fetchone() is not None

    def _check_ours(self, names: Iterable[str]) -> None:
        for name in () if self._overwrite else names:
            if os.path.lexists(self.directory / name) and not self._is_ours(name):
                raise StructRLError(
                    f"{self.directory / name} would be overwritten, and it was edited or is not "
                    f"from this study. {_ADVICE}"
                )


def _change(old: Mapping[str, Any], new: Mapping[str, Any]) -> str:
    """What of the old study the new one lacks, in words."""
    if old["identity"] != new["identity"]:
        same_name = old["domain"] == new["domain"]
        return f"{old['domain']} has changed" if same_name else f"its domain is {old['domain']}"
    for name, value in old["protocol"].items():
        if new["protocol"].get(name) != value:
            return f"its {name} is {value}, not {new['protocol'].get(name)}"
    for label, key in old["keys"].items():
        if key not in new["keys"].values():
            return f"{label} has changed" if label in new["keys"] else f"it has the agent {label}"
    (first, end), (new_first, new_end) = old["seeds"], new["seeds"]
    return "" if new_first <= first and end <= new_end else f"its seeds are {first} to {end - 1}"


@contextlib.contextmanager
def open_store(
    directory: str | os.PathLike[str], overwrite: bool = False, create: bool = True
) -> Iterator[Store]:
    path = Path(directory, DATABASE)
    if create:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise StructRLError(f"Cannot make the directory {path.parent}: {error}") from error
    elif not path.is_file():
        raise StructRLError(f"{path.parent} holds no study: it has no {DATABASE}.")
    try:
        connection = sqlite3.connect(path, 30, isolation_level=None, check_same_thread=False)
        with contextlib.closing(connection) as database:
            stamp = database.execute("PRAGMA application_id").fetchone()[0]
            if stamp != FORMAT and database.execute("SELECT 1 FROM sqlite_master").fetchone():
                raise sqlite3.DatabaseError("this version of structrl did not write it")
            if create:
                # A commit is then one append, without waiting for the disk.
                database.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;")
                database.execute("PRAGMA wal_autocheckpoint = 5000")
                database.executescript(_SCHEMA)
            yield Store(Path(directory), database, overwrite)
    except sqlite3.Error as error:
        raise StructRLError(f"Cannot use {path}: {error}. Choose another directory.") from error
