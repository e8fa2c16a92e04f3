"""Options that several commands share."""

import contextlib
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

DomainSpec = Annotated[
    str, typer.Argument(help="A name such as 'taxi(size=10)', a Gymnasium id, or a file.")
]
Seeds = Annotated[int, typer.Option(help="How many seeds to run.")]
Seed = Annotated[int, typer.Option(help="The first seed.")]
Out = Annotated[Path | None, typer.Option(help="A directory for the results.", file_okay=False)]
Jobs = Annotated[int | None, typer.Option(help="Processes to use. Default: all cores.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON document and nothing else.")]


@contextlib.contextmanager
def keeping_stdout_clean(as_json: bool) -> Iterator[None]:
    """With --json, send what a user's domain or agent prints to standard error."""
    with contextlib.redirect_stdout(sys.stderr if as_json else sys.stdout):
        yield


def print_json(document: Any) -> None:
    """Print strict JSON, where a number that is not finite is null."""
    lenient = json.dumps(document, default=_plain)
    print(json.dumps(json.loads(lenient, parse_constant=lambda _: None)))


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)
