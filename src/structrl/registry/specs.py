"""A spec is a name with optional literal arguments. It is parsed, never evaluated."""

import ast
import os
import re
from typing import Any, NamedTuple

from structrl.core.errors import StructRLError


class Spec(NamedTuple):
    name: str
    arguments: dict[str, Any]

    def __str__(self) -> str:
        inside = ", ".join(f"{key}={value!r}" for key, value in sorted(self.arguments.items()))
        return f"{self.name}({inside})" if inside else self.name


def as_literal(value: Any) -> Any:
    """`value` with paths and NumPy's values as Python's own, so that its text can be parsed."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if type(value) is list or isinstance(value, tuple):
        return (tuple if isinstance(value, tuple) else list)(map(as_literal, value))
    if type(value) is dict:
        return {as_literal(key): as_literal(item) for key, item in value.items()}
    is_small_array = type(value).__module__ == "numpy" and getattr(value, "size", 1001) <= 1000
    return value.tolist() if is_small_array else value


def parse_spec(text: str) -> Spec:
    """`taxi(size=10)` gives ("taxi", {"size": 10}). A name may hold brackets: `maze (1).txt`."""
    text = text.strip()
    opening = re.search(r"\((?=\s*(\w+\s*=|\)$))", text) or re.search(r"\((?=[^()]*\)$)", text)
    if opening is None or os.path.isfile(text):  # noqa: PTH113  (Path fails on a long text)
        return Spec(text, {})
    name = text[: opening.start()].strip()
    advice = f"Cannot read {text!r}: write settings as {name}(key=value), with quotes around text."
    if misspelt := re.search(r"=\s*(true|false|none|null)\s*[,)]", text):
        word = misspelt[1].replace("null", "none").title()
        advice = f"Cannot read {text!r}: write {word}, as in Python, and not {misspelt[1]}."
    try:
        call = ast.parse(f"f{text[opening.start() :]}", mode="eval").body
        if not isinstance(call, ast.Call) or call.args or not isinstance(call.func, ast.Name):
            raise StructRLError(advice)
        arguments = {str(each.arg): ast.literal_eval(each.value) for each in call.keywords}
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError) as error:
        raise StructRLError(advice) from error
    if len(arguments) < len(call.keywords):
        raise StructRLError(f"{text!r} gives a setting twice.")
    return Spec(name, arguments)
