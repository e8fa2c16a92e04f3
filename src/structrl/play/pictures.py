"""A domain's pictures, as they are or in disguise."""

from collections.abc import Callable
from functools import partial
from typing import Any

from structrl.core.domain import Domain
from structrl.core.errors import UnsuitableError
from structrl.domains.taxi import Taxi
from structrl.domains.taxi.disguise import disguised_picture

COLOURS = {
    **dict.fromkeys("@[]", "#e5a50a"),
    **dict.fromkeys("●•", "#e0457b"),
    **dict.fromkeys("◆◇", "#2aa1d6"),
    "┊": "#6b7078",
}
_SHAPES = "◆●▲■◇○△□▼◀▶▽◁▷◐◑◒◓◢◣◤◥◧◨◩◪"


def picture_of(domain: Domain, disguised: bool = False) -> Callable[[Any], str]:
    """In disguise, letters become shapes, unless the domain has a `disguised_picture(state)`."""
    if type(domain).picture is Domain.picture:
        raise UnsuitableError(f"{domain.name} has no picture(state), so it cannot be played.")

    def plain(state: Any) -> str:
        return domain.picture(state) or ""

    if not disguised:
        return plain
    if hasattr(domain, "disguised_picture"):
        own: Callable[[Any], str] = domain.disguised_picture
        return own
    if isinstance(domain, Taxi):
        return partial(disguised_picture, domain)
    shapes: dict[str, str] = {}

    def shape(symbol: str) -> str:
        if not symbol.isalpha():
            return symbol
        return shapes.setdefault(symbol, _SHAPES[len(shapes) % len(_SHAPES)])

    return lambda state: "".join(map(shape, plain(state)))
