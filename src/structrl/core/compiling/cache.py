"""The disk cache of compiled code: one immutable file per function, signature and source."""

import contextlib
import functools
import hashlib
import os
import pickle
import sys
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
import numpy as np
import platformdirs
from numba.core import caching, compiler, serialize

from structrl.core.atomic import write_atomically
from structrl.core.compiling.digest import digest_of


def cache_directory() -> Path:
    """Where compiled code is kept. It is safe to delete."""
    return Path(os.environ.get("STRUCTRL_CACHE") or platformdirs.user_cache_dir("structrl"))


@functools.cache
def _toolchain() -> str:
    sources = sorted(Path(__file__).parent.glob("*.py"))
    own = hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()
    return f"{own} {sys.version} {numba.__version__} {np.__version__} {numba.config.BOUNDSCHECK}"


class _Unpickler(pickle.Unpickler):
    """Numba imports a function's module on loading, for globals that machine code never reads.

    A user's module may not exist in this process: workers are sent the code, not the file.
    """

    def find_class(self, module: str, name: str) -> Any:
        found = super().find_class(module, name)
        return (lambda _, *rest: found(__name__, *rest)) if name == "_rebuild_env" else found


class SourceKeyedCache(caching.NullCache):
    """Unlike Numba's cache it has no index to race on, so processes can share it."""

    def __init__(self, function: FunctionType, options: dict[str, Any]) -> None:
        self._function = function
        self._options = repr(options)

    def _path(self, signature: Any, context: Any) -> Path:
        source = digest_of(self._function, self._options, _toolchain())
        # Symbols are linked by name, so two versions of a function must not share one.
        self._function.__qualname__ = f"{self._function.__code__.co_qualname}_{source[:8]}"
        arguments = [(str(each), getattr(each, "fields", None)) for each in signature]
        key = digest_of(source, arguments, context.codegen().magic_tuple())
        return cache_directory() / "numba" / f"{self._function.__name__}-{key}.bin"

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        target_context.refresh()
        try:
            with self._path(sig, target_context).open("rb") as file:
                payload = _Unpickler(file).load()
        except (OSError, EOFError, pickle.UnpicklingError):
            return None
        return compiler.CompileResult._rebuild(target_context, *payload)

    def save_overload(self, sig: Any, cres: Any) -> None:
        if cres.library.has_dynamic_globals or cres.lifted:
            return
        path = self._path(sig, cres.target_context)
        with contextlib.suppress(OSError):  # Without a cache, each start compiles again.
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            write_atomically(path, serialize.dumps(cres._reduce()))
