"""Which key takes which action."""

import itertools
import random
from typing import Any

from structrl.core.domain import Domain
from structrl.core.errors import UnsuitableError
from structrl.core.spaces import label_of

QUIT = "q"
_ARROWS = {"north": "↑", "south": "↓", "east": "→", "west": "←"}
_ARROWS |= {"up": "↑", "down": "↓", "right": "→", "left": "←"}
_LETTERS = "abcdefghijklmnoprstuvwxyz1234567890"


def bind_keys(domain: Domain, shuffle: bool = False, seed: int = 0) -> dict[str, Any]:
    """Arrows for the actions that are named after directions, and A, B and so on for the rest."""
    arrows: dict[str, Any] = {}
    others = []
    for action in domain.action_space:
        arrow = _ARROWS.get(label_of(action).lower().rpartition(".")[2])
        if arrow is None or arrow in arrows:
            others.append(action)
        else:
            arrows[arrow] = action
    if len(others) > len(_LETTERS):
        raise UnsuitableError(f"{domain.name} has more actions than there are keys.")
    keys = [arrow for arrow in "↑↓→←" if arrow in arrows]
    moves = [arrows[key] for key in keys]
    if shuffle:
        if len(keys) < 2:
            raise UnsuitableError(f"{domain.name} has no arrows to shuffle.")
        orders = itertools.permutations(keys)
        all_moved = [order for order in orders if all(map(str.__ne__, order, keys))]
        by_key = dict(zip(random.Random(seed).choice(all_moved), moves, strict=True))
        moves = [by_key[key] for key in keys]
    return dict(zip([*keys, *_LETTERS], [*moves, *others], strict=False))


def legend(keys: dict[str, Any], disguised: bool, shuffled: bool) -> str:
    def entry(key: str) -> str:
        secret = disguised or (shuffled and key not in _LETTERS)
        return key.upper() if secret else f"{key.upper()} {label_of(keys[key])}"

    return "   ".join([*map(entry, keys), f"({QUIT.upper()} quits)"])
