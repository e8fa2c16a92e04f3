"""What every agent offers."""

import importlib
import inspect
import os
from collections.abc import Callable, Iterable
from functools import cache, wraps
from typing import Any, ClassVar, Self

from structrl.core.domain import Domain
from structrl.core.errors import StructRLError, UnsuitableError, unknown_name, whole
from structrl.core.explanation import Explanation, Section
from structrl.core.knowledge import require


class Agent:
    """An agent over the user's own states and actions. Subclass it with `act` and `observe`.

    `needs` names the kinds of knowledge without which it refuses a domain, and `told` lists, in
    words, all that it was given. It keeps the domain only to be saved with it.
    """

    name: ClassVar[str] = ""
    needs: ClassVar[tuple[str, ...]] = ()
    settings: dict[str, Any]

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if cls.__module__.startswith("structrl.") and "__init__" in vars(cls):
            cls.__init__ = _taking_any_domain(cls.__init__)  # type: ignore[method-assign]

    def __new__(cls, *domain: Any, **settings: Any) -> Self:
        agent = super().__new__(cls)
        agent.settings = checked_settings(cls, settings)
        return agent

    def __init__(self, domain: Domain, *, seed: int = 0, gamma: float | None = None) -> None:
        if not isinstance(domain, Domain):
            raise StructRLError(f"An agent needs a Domain: pass make_domain({domain!r}).")
        self.seed = whole("seed", seed, 0, 2**64)
        self.gamma = domain.checked_gamma(gamma)
        self.origin = domain
        self.knowledge = {kind: require(domain, kind, self.title) for kind in self.needs}
        self.told = [kind.replace("_", " ") for kind in self.needs]

    @property
    def title(self) -> str:
        return vars(type(self)).get("name") or type(self).__name__

    def act(self, state: Any, available: Iterable[Any] | None = None) -> Any:
        """The action to take in `state`, exploration included."""
        raise NotImplementedError

    def observe(
        self,
        state: Any,
        action: Any,
        reward: float,
        next_state: Any,
        terminated: bool = False,
        truncated: bool = False,
        duration: float = 1.0,
    ) -> None:
        """Learn from one step. A time limit is `truncated`; only `terminated` ends the value."""
        raise NotImplementedError

    def policy(self) -> Any:
        """What it would do now, as a function of the state. Using it changes nothing."""
        raise UnsuitableError(f"{self.title} defines no policy().")

    def q_values(self, state: Any) -> Any:
        """One value per action, in the domain's order."""
        raise UnsuitableError(f"{self.title} keeps no action values.")

    def explain(self) -> Explanation:
        """What it learned."""
        return Explanation(self.title, list(self.told), self.sections())

    def sections(self) -> list[Section]:
        return []

    def save(self, path: str | os.PathLike[str]) -> None:
        """Replace exactly `path` with this agent, as plain data."""
        from structrl.core.saving import save_agent

        save_agent(self, path)


def _taking_any_domain(constructor: Callable[..., None]) -> Callable[..., None]:
    """Let a built-in agent take all that `make_domain` takes."""

    @wraps(constructor)
    def construct(self: Agent, domain: Any, *others: Any, **settings: Any) -> None:
        if not isinstance(domain, Domain):
            domain = importlib.import_module("structrl").make_domain(domain)
        elif type(self).__init__ is construct:
            domain = domain.as_it_stands()
        constructor(self, domain, *others, **settings)

    return construct


def call_checked(build: Any, *given: Any, **settings: Any) -> Any:
    """`build(*given, **settings)`, where a setting that is unknown or missing is a named error."""
    checked_settings(build, settings)
    try:
        return build(*given, **settings)
    except TypeError as error:
        if error.__traceback__ and error.__traceback__.tb_next:  # It arose further in.
            raise
        raise StructRLError(f"{error}.") from error


def checked_settings(build: Any, settings: dict[str, Any]) -> dict[str, Any]:
    """`settings` over the defaults of a class or function; an unknown one is an error."""
    named, takes_any = _parameters(build)
    for name in settings:
        if name not in named and not takes_any:
            raise unknown_name("setting", name, (each for each in named if each != "domain"))
    given = {name: value for name, value in named.items() if value is not inspect.Parameter.empty}
    return {name: value for name, value in (given | settings).items() if name != "domain"}


@cache
def _parameters(build: Any) -> tuple[dict[str, Any], bool]:
    """Each parameter's default, and whether other names are taken too.

    A constructor with `**shared` is taken to pass those on to its base class.
    """
    functions = [build]
    if isinstance(build, type):
        functions = [vars(base).get("__init__") for base in build.__mro__]
    named: dict[str, Any] = {}
    takes_any = not isinstance(build, type)
    for function in filter(inspect.isfunction, functions):
        parameters = inspect.signature(function).parameters.values()
        own = {each.name: each.default for each in parameters if "VAR" not in each.kind.name}
        named = own | named
        takes_any = any(each.kind is each.VAR_KEYWORD for each in parameters)
        if not takes_any:
            break
    named.pop("self", None)
    return named, takes_any
