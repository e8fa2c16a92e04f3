"""Loading `file.py:Name`."""

import hashlib
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

from structrl.core.errors import StructRLError, unknown_name


def is_user_code(name: str) -> bool:
    return name.rpartition(":")[0].endswith(".py") or name.endswith(".py")


def load_user_code(name: str) -> Any:
    """Run the file, once per content, and return the name in it."""
    if name.endswith(".py"):
        raise StructRLError(f"Name the class as well, as in {name}:MyClass.")
    file, _, attribute = name.rpartition(":")
    path = Path(file).resolve()
    try:
        source = path.read_bytes()
    except OSError as error:
        raise StructRLError(f"Cannot read {file}: {error.strerror}.") from error
    # Python's own bytecode cache can miss an edit made within the same second.
    key = f"structrl_user_{hashlib.sha256(bytes(path) + source).hexdigest()[:16]}"
    if key not in sys.modules:
        module = sys.modules[key] = ModuleType(key)
        module.__file__ = str(path)
        if str(path.parent) not in sys.path:
            sys.path.append(str(path.parent))
        try:
            exec(compile(source, path, "exec", dont_inherit=True), vars(module))
        except BaseException as error:
            del sys.modules[key]
            if isinstance(error, SyntaxError):
                where = f"{error.filename or file}, line {error.lineno}"
                raise StructRLError(f"{where}: {error.msg}.") from error
            raise
    names = vars(sys.modules[key])
    if attribute not in names:
        own = [each for each, value in names.items() if getattr(value, "__module__", "") == key]
        raise unknown_name(f"name in {file}:", attribute, own)
    return names[attribute]
