"""What an agent learned, as plain data that prints well and that reports draw."""

from dataclasses import asdict, dataclass, field
from typing import Any


@dataclass(frozen=True)
class Lines:
    """Sentences or rules, one to a line."""

    title: str
    lines: list[str]

    def text(self) -> list[str]:
        return self.lines


@dataclass(frozen=True)
class Table:
    title: str
    columns: list[str]
    rows: list[list[Any]]  # text, numbers or None

    def text(self) -> list[str]:
        cells = [self.columns, *([cell_text(cell) for cell in row] for row in self.rows)]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]


@dataclass(frozen=True)
class Graph:
    """A directed graph without cycles, drawn in layers: a network of parents, a task graph."""

    title: str
    edges: list[list[str]]  # [source, target]

    def text(self) -> list[str]:
        targets: dict[str, list[str]] = {}
        for source, target in self.edges:
            targets.setdefault(source, []).append(target)
        return [f"{source} → {', '.join(reached)}" for source, reached in targets.items()]


@dataclass(frozen=True)
class Map:
    """A grid of symbols from the top row down, with None for a wall, shaded by `values`."""

    title: str
    symbols: list[list[str | None]]
    values: list[list[float | None]] | None = None
    legend: str = ""  # what the values are

    def text(self) -> list[str]:
        return ["".join("#" if cell is None else cell or "." for cell in r) for r in self.symbols]


Section = Lines | Table | Graph | Map
_KINDS: dict[str, type[Section]] = {kind.__name__: kind for kind in (Lines, Table, Graph, Map)}


def cell_text(cell: Any) -> str:
    return "" if cell is None else f"{cell:.6g}" if isinstance(cell, float) else str(cell)


@dataclass(frozen=True)
class Explanation:
    agent: str
    told: list[str]
    sections: list[Section] = field(default_factory=list)

    def __str__(self) -> str:
        blocks = [[self.agent, f"Told: {'; '.join(self.told) or 'nothing'}"]]
        blocks += [[part.title, *(f"  {line}" for line in part.text())] for part in self.sections]
        return "\n\n".join("\n".join(block) for block in blocks)

    __repr__ = __str__

    def to_data(self) -> dict[str, Any]:
        sections = [{"kind": type(part).__name__, **asdict(part)} for part in self.sections]
        return {"agent": self.agent, "told": self.told, "sections": sections}

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> "Explanation":
        sections = [
            _KINDS[part["kind"]](**{key: value for key, value in part.items() if key != "kind"})
            for part in data["sections"]
        ]
        return cls(data["agent"], data["told"], sections)
