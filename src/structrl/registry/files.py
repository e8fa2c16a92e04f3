"""Models and logs, with domains in any form."""

import os
from typing import Any

import pandas as pd

from structrl.files import models
from structrl.files.logs import Log
from structrl.files.offline import replay_log
from structrl.files.read import not_a_log, read_steps
from structrl.registry.domains import make_domain
from structrl.registry.specs import parse_spec


def write_model(domain: Any, path: str | os.PathLike[str]) -> None:
    """Replace `path` with the domain's table as CSV, one row per outcome."""
    models.write_model(make_domain(domain), path)


def learn_from_log(agent: Any, log: Any, *, passes: int = 1, **columns: Any) -> int:
    """Let `agent` observe each row of a log (a file or a DataFrame). Returns the number of rows.

    The agent may be made on the log itself, or on the domain that the log was taken from.
    """
    if isinstance(log, str):
        log, in_spec = parse_spec(log)
        columns = in_spec | columns
    if isinstance(log, os.PathLike | str | pd.DataFrame):
        steps = read_steps(log, **columns)
    elif isinstance(log, Log):
        steps = log.steps
    else:
        raise not_a_log(getattr(log, "name", type(log).__name__))
    replay_log(agent, steps, passes)
    return len(steps)
