"""A state seen as objects of classes, and the relations between them."""

import inspect
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from math import isfinite
from typing import Any, TypeVar

import numpy as np

from structrl.core.errors import StructRLError, TooLargeError
from structrl.core.spaces import label_of

MAX_TERMS = 62  # their truth values share one machine word
DIGITS, LARGEST_DENOMINATOR = 9, 1000
DIRECTIONS = {"north": (0, 1), "south": (0, -1), "east": (1, 0), "west": (-1, 0)}

Thing = TypeVar("Thing")
Layout = tuple[tuple[Any, ...], ...]  # for each class, its objects in sorted order


def tidied(value: Any) -> Any:
    """A float without its rounding errors, so that 0.1 + 0.2 is 0.3 and 1 − 2/3 is 1/3."""
    return _tidied(value) if isinstance(value, float) and isfinite(value) else value


@lru_cache(maxsize=2**16)
def _tidied(value: float) -> float:
    simple = float(Fraction(value).limit_denominator(LARGEST_DENOMINATOR))
    return simple if abs(simple - value) < 10**-DIGITS else round(value, DIGITS)


def class_name(kind: type) -> str:
    return kind.__name__.lower()


@dataclass(frozen=True)
class Relation:
    """`test` takes one object of each of `classes`, and the term holds if any choice passes.

    In the rules of a class that it mentions, the object in question stands for that class. With no
    classes, `test` takes the whole `Scene`. `reach` promises that it fails for objects further
    apart than that in x or y, which saves looking at every wall.
    """

    name: str
    classes: Sequence[type]
    test: Callable[..., Any]
    reach: int | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.classes, list | tuple) or not callable(self.test):
            raise StructRLError(f"The relation {self.name} needs a list of classes and a function.")
        for kind in self.classes:
            _check_class(kind, () if self.reach is None else ("x", "y"))

    def __str__(self) -> str:
        if self.name.startswith("."):
            return class_name(self.classes[0]) + self.name
        names = ", ".join(map(class_name, self.classes))
        return f"{self.name}({names})" if names else self.name


def on(first: type, second: type) -> Relation:
    """Two objects have the same x and y."""
    return Relation("on", (first, second), lambda a, b: a.x == b.x and a.y == b.y, reach=0)


def touching(first: type, second: type) -> list[Relation]:
    """`touch_north` and so on: the second object is in line with the first and at most 1 away.

    North is y + 1. A wall between two cells is an object half-way between them.
    """

    def beside(dx: int, dy: int) -> Callable[[Any, Any], Any]:
        if dx:
            return lambda a, b: a.y == b.y and 0 < (b.x - a.x) * dx <= 1
        return lambda a, b: a.x == b.x and 0 < (b.y - a.y) * dy <= 1

    return [
        Relation(f"touch_{name}", (first, second), beside(*step), reach=1)
        for name, step in DIRECTIONS.items()
    ]


def exists(kind: type) -> Relation:
    """Some object of the class is left."""
    return Relation("exists", (kind,), lambda _: True)


class Objects:
    """What a domain's `objects()` returns. A class is a NamedTuple, and its fields are attributes.

    `describe(state)` lists the objects of `classes`, in any order; an object that is left out has
    vanished. `fixed` lists objects of other classes that never change, such as walls. The terms
    that rules may test are `relations`, and each attribute that is annotated `bool`.
    `payoff(scene, action)` gives the reward and whether the episode ends; without it they are
    learned. An attribute called `name` tells apart objects that could be taken for each other.
    `told` names further knowledge that went into the description, for `agent.told`.
    """

    def __init__(
        self,
        classes: Sequence[type],
        describe: Callable[[Any], Iterable[Any]],
        relations: Iterable[Relation | Iterable[Relation]] = (),
        fixed: Iterable[Any] = (),
        payoff: Callable[["Scene", Any], tuple[float, bool]] | None = None,
        told: Iterable[str] = (),
    ) -> None:
        if not isinstance(classes, list | tuple) or not classes or not callable(describe):
            raise StructRLError("Objects needs a list of classes, and a function of the state.")
        self.classes: list[Any] = [_check_class(kind) for kind in classes]
        self.describe, self.payoff, self.told = describe, payoff, list(told)
        self.fixed: dict[type, list[Any]] = {}
        for thing in fixed:
            if (kind := _check_class(type(thing))) in self.classes:
                raise StructRLError(f"{kind.__name__} is among the classes, so it is not fixed.")
            self.fixed.setdefault(kind, []).append(kind._make(map(tidied, thing)))
        self.terms = _flattened(relations) + [
            term for kind in self.classes for term in _boolean_attributes(kind)
        ]
        if len(self.terms) > MAX_TERMS:
            raise TooLargeError(f"There are {len(self.terms)} terms; the limit is {MAX_TERMS}.")
        for names in ([*map(str, self.terms)], [*map(class_name, self.classes)]):
            if twice := [name for name in names if names.count(name) > 1]:
                raise StructRLError(f"{twice[0]} is listed twice.")

    @property
    def signature(self) -> list[str]:
        """Equal for two descriptions between which rules carry over."""
        classes = [f"{class_name(kind)}({', '.join(kind._fields)})" for kind in self.classes]
        return classes + [str(term) for term in self.terms]

    def scene(self, state: Any) -> "Scene":
        """The objects of `state`."""
        found: dict[type, list[Any]] = {kind: [] for kind in self.classes}
        try:
            for thing in self.describe(state):
                if type(thing) not in found:
                    raise TypeError(f"{thing!r} is not an object of one of the classes")
                found[type(thing)].append(thing._make(map(_attribute, thing)))
            return Scene(self, tuple(tuple(sorted(things)) for things in found.values()))
        except (TypeError, AttributeError, LookupError, ValueError) as error:
            raise StructRLError(
                f"The objects of state {label_of(state)} cannot be described: {error}."
            ) from error


@dataclass(frozen=True)
class Scene:
    """The objects of one real or imagined state. `scene[Class]` holds all those of a class."""

    objects: Objects
    layout: Layout

    def __getitem__(self, kind: type[Thing]) -> Sequence[Thing]:
        if kind in self.objects.classes:
            return self.layout[self.objects.classes.index(kind)]
        return self.objects.fixed.get(kind, ())

    def one(self, kind: type[Thing]) -> Thing:
        """The only object of a class."""
        things = self[kind]
        if len(things) != 1:
            raise StructRLError(f"The scene has {len(things)} of class {kind.__name__}, not one.")
        return things[0]


def _check_class(kind: Any, attributes: Sequence[str] = ()) -> Any:
    if not (isinstance(kind, type) and issubclass(kind, tuple) and hasattr(kind, "_fields")):
        raise StructRLError(f"A class of objects must be a NamedTuple, not {kind!r}.")
    if missing := [name for name in attributes if name not in kind._fields]:
        raise StructRLError(f"Grid relations need {kind.__name__} to have {missing[0]}.")
    return kind


def _flattened(relations: Iterable[Any]) -> list[Relation]:
    flat: list[Any] = []
    for each in relations:
        flat += each if isinstance(each, list | tuple) else [each]
    for each in flat:
        if not isinstance(each, Relation):
            raise StructRLError(f"{each!r} is not a Relation(name, classes, test).")
    return flat


def _boolean_attributes(kind: type) -> list[Relation]:
    def term(name: str) -> Relation:
        return Relation(f".{name}", (kind,), lambda thing: getattr(thing, name))

    return [
        term(name)
        for name, annotation in inspect.get_annotations(kind).items()
        if annotation is bool or getattr(annotation, "__forward_arg__", annotation) == "bool"
    ]


def _attribute(value: Any) -> Any:
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, str | int) or (isinstance(value, float) and isfinite(value)):
        return tidied(value)
    raise TypeError(f"an attribute is a finite number, a bool or text, not {value!r}")
