"""The methods of discovery, by name."""

from collections.abc import Callable
from typing import Any

from structrl.core.agent import checked_settings
from structrl.core.errors import one_of, unknown_name, whole
from structrl.planning.discovery.betweenness import betweenness
from structrl.planning.discovery.bottlenecks import bottlenecks
from structrl.planning.discovery.eigenoptions import eigenoptions
from structrl.planning.discovery.found import Discovery

METHODS: dict[str, Callable[..., Discovery]] = {
    "bottlenecks": bottlenecks,
    "betweenness": betweenness,
    "eigenoptions": eigenoptions,
}
DEFAULT_COUNT = 4
MOST_OPTIONS = 1000


def checked_request(method: Any, n_options: int | None, settings: dict[str, Any]) -> int:
    """The number of options. Mistakes are caught here, before any experience is spent."""
    find = METHODS[one_of("discovery method", method, METHODS)]
    known = checked_settings(find, {})  # those with a default
    for name in settings:
        if name not in known:
            raise unknown_name("setting", name, known)
    return whole("n_options", DEFAULT_COUNT if n_options is None else n_options, 1, MOST_OPTIONS)
