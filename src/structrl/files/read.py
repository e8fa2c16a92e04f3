"""A domain from a file, whose content says what it is, or from a DataFrame."""

import os
import re
from pathlib import Path
from typing import Any

from structrl.core.agent import checked_settings
from structrl.core.domain import Domain
from structrl.core.errors import StructRLError, unknown_name
from structrl.core.text import read_text
from structrl.domains.grid import GridWorld
from structrl.domains.taxi import Taxi
from structrl.files.columns import SPELLINGS, known_keys
from structrl.files.logs import Log
from structrl.files.maps import MOVING_AI_HEADER, read_moving_ai, read_picture
from structrl.files.models import ModelFile
from structrl.files.sheet import Sheet, find_header, sheet_of_frame, sheet_of_text
from structrl.files.transitions import Transitions

_TABLE_SETTINGS = ("start", "gamma", "max_steps", "decimal")
_TAXI_BORDER = re.compile(r"^\s*\+-+\+\s*$", re.MULTILINE)


def read_domain(source: Any, /, **arguments: Any) -> Domain:
    """A model or a log (CSV or DataFrame), or an ASCII, Moving AI or Taxi map."""
    mapped = {part: names for part, names in arguments.items() if part in SPELLINGS}
    if not isinstance(source, str | os.PathLike):
        return _from_sheet(sheet_of_frame(source), mapped, arguments)
    name, text = os.fspath(source), read_text(source)
    if not text or text.isspace():
        raise StructRLError(f"{name} is empty.")
    if header := find_header(text, known_keys(mapped)):
        return _from_sheet(sheet_of_text(text, name, header), mapped, arguments)
    if _TAXI_BORDER.search(text):
        checked_settings(Taxi, arguments)
        return Taxi(**arguments | {"map": name})
    if mapped or Path(name).suffix.lower() in (".csv", ".tsv"):
        raise StructRLError(
            f"{name} has no header that names its columns. A log has state, action, reward and "
            'next_state, and a model has probability too; or map them, as in action="move".'
        )
    checked_settings(GridWorld, arguments)
    read = read_moving_ai if MOVING_AI_HEADER.search(text) else read_picture
    return read(text, name, **arguments)


def _from_sheet(sheet: Sheet, mapped: dict[str, Any], arguments: dict[str, Any]) -> Domain:
    settings = {name: value for name, value in arguments.items() if name not in mapped}
    for name in settings:
        if name not in _TABLE_SETTINGS:
            raise unknown_name("setting", name, (*_TABLE_SETTINGS, *SPELLINGS))
    rows = Transitions(sheet, mapped, settings.pop("decimal", None))
    return (ModelFile if "probability" in rows.parts else Log)(rows, **settings)
