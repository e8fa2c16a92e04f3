"""A domain from a file, whose content says what it is, or from a DataFrame."""

import os
import re
from pathlib import Path
from typing import Any

import pandas as pd

from structrl.core.agent import checked_settings
from structrl.core.domain import Domain
from structrl.core.errors import StructRLError, unknown_name
from structrl.core.text import read_text
from structrl.domains.grid import GridWorld
from structrl.domains.taxi import Taxi
from structrl.files.columns import SPELLINGS, known_keys
from structrl.files.logs import Log, LoggedSteps
from structrl.files.maps import MOVING_AI_HEADER, read_moving_ai, read_picture
from structrl.files.models import ModelFile
from structrl.files.sheet import find_header, sheet_of_frame, sheet_of_text
from structrl.files.transitions import Transitions

_DOMAIN_SETTINGS = ("start", "gamma", "max_steps")
_TAXI_BORDER = re.compile(r"^\s*\+-+\+\s*$", re.MULTILINE)


def read_domain(source: Any, /, **arguments: Any) -> Domain:
    """A model or a log (CSV or DataFrame), or an ASCII, Moving AI or Taxi map."""
    text = _text_of(source)
    if rows := _rows_of(source, text, arguments):
        settings = {name: value for name, value in arguments.items() if name in _DOMAIN_SETTINGS}
        return (ModelFile if "probability" in rows.parts else Log)(rows, **settings)
    name = os.fspath(source)
    if _TAXI_BORDER.search(text):
        return Taxi(**checked_settings(Taxi, arguments | {"map": name}))
    checked_settings(GridWorld, arguments)
    read = read_moving_ai if MOVING_AI_HEADER.search(text) else read_picture
    return read(text, name, **arguments)


def read_steps(source: Any, /, **arguments: Any) -> LoggedSteps:
    """A log's rows without a table, so its states and actions may be as many as its rows."""
    rows = _rows_of(source, _text_of(source), arguments)
    if rows is None or "probability" in rows.parts:
        raise not_a_log("The DataFrame" if isinstance(source, pd.DataFrame) else source)
    return LoggedSteps(rows)


def not_a_log(name: object) -> StructRLError:
    return StructRLError(
        f"{name} is not a log of transitions, which has state, action, reward and next_state, and "
        "no probability."
    )


def _text_of(source: Any) -> str:
    if isinstance(source, pd.DataFrame):
        return ""
    text = read_text(source)
    if not text or text.isspace():
        raise StructRLError(f"{os.fspath(source)} is empty.")
    return text


def _rows_of(source: Any, text: str, arguments: dict[str, Any]) -> Transitions | None:
    """None for a file that is no table."""
    mapped = {part: names for part, names in arguments.items() if part in SPELLINGS}
    if isinstance(source, pd.DataFrame):
        sheet = sheet_of_frame(source)
    elif header := find_header(text, known_keys(mapped)):
        sheet = sheet_of_text(text, os.fspath(source), header)
    elif mapped or Path(source).suffix.lower() in (".csv", ".tsv"):
        raise StructRLError(
            f"{source} has no header that names its columns. A log has state, action, reward and "
            'next_state, and a model has probability too; or map them, as in action="move".'
        )
    else:
        return None
    known = (*_DOMAIN_SETTINGS, "decimal", *SPELLINGS)
    for name in arguments:
        if name not in known:
            raise unknown_name("setting", name, known)
    return Transitions(sheet, mapped, arguments.get("decimal"))
