"""Models and logs, with domains in any form."""

import os
from typing import Any

from structrl.core.errors import StructRLError
from structrl.files import models
from structrl.files.logs import Log
from structrl.files.offline import replay_log
from structrl.registry.domains import make_domain


def write_model(domain: Any, path: str | os.PathLike[str]) -> None:
    """Replace `path` with the domain's table as CSV, one row per outcome."""
    models.write_model(make_domain(domain), path)


def learn_from_log(agent: Any, log: Any, *, passes: int = 1, **columns: Any) -> int:
    """Let `agent` observe each row of a log (a file or a DataFrame). Returns the number of rows.

    The agent may be made on the log itself, or on the domain that the log was taken from.
    """
    read = make_domain(log, **columns)
    if not isinstance(read, Log):
        raise StructRLError(
            f"{read.name} is not a log of transitions, which has state, action, reward and "
            "next_state, and no probability."
        )
    replay_log(agent, read, passes)
    return read.steps
