"""The limits on a problem's size."""

import os

from structrl.core.errors import StructRLError, TooLargeError

DEFAULT_MAX_STATES = 5_000_000
PAIRS_PER_STATE = 20


def max_states() -> int:
    """The most states that a table may have. The variable STRUCTRL_MAX_STATES changes it."""
    text = os.environ.get("STRUCTRL_MAX_STATES", str(DEFAULT_MAX_STATES))
    try:
        return min(int(float(text)), 2**31 - 1)
    except (ValueError, OverflowError):
        raise StructRLError(f"STRUCTRL_MAX_STATES must be a number, not {text!r}.") from None


def check_size(name: str, states: int, actions: int = 1) -> None:
    """Refuse a table with too many states, or too many pairs of a state and an action."""
    limit = max_states()
    if states > limit:
        excess = f"at least {states:,} states, and the limit is {limit:,}"
    elif states * actions > PAIRS_PER_STATE * limit:
        excess = (
            f"{states:,} states with {actions:,} actions, and the limit is "
            f"{PAIRS_PER_STATE * limit:,} pairs"
        )
    else:
        return
    raise TooLargeError(
        f"{name} has {excess}. Bound its states, or raise the limit with the environment "
        "variable STRUCTRL_MAX_STATES."
    )
