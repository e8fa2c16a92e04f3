"""Classes whose methods run compiled, from Python and from each other alike.

    class Counter(Compiled):
        total: float                       # annotated attributes are visible to compiled code

        def __init__(self) -> None:
            self.total = 0.0

        @compiled
        def add(self, amount: float) -> None:
            self.total += amount

docs/architecture.md has the rules.
"""

from structrl.core.compiling.decorators import check_interrupt, compiled, inlined, uncompiled
from structrl.core.compiling.record import Compiled

__all__ = ["Compiled", "check_interrupt", "compiled", "inlined", "uncompiled"]
