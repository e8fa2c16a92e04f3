"""The command line: it parses, calls the library and prints. Commands import on use."""

import sys
import traceback

import typer

from structrl.cli import compare, explain, leaderboard, listing, play, reproduce, solve, train
from structrl.core.errors import StructRLError

app = typer.Typer(
    help="Reinforcement learning with structure: variables, objects, tasks and options.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
app.command()(leaderboard.leaderboard)
app.command()(compare.compare)
app.command()(solve.solve)
app.command()(train.train)
app.command()(explain.explain)
app.command()(reproduce.reproduce)
app.command()(play.play)
app.command("list")(listing.listing)


def main() -> None:
    if sys.argv[1:] == ["list"]:  # Typer loads Pydantic to read any option, which triples this.
        listing.listing()
        sys.exit(0)
    try:
        app(prog_name="structrl")
    except Exception as error:
        from structrl.reports.terminal import printable

        if (cause := _users_mistake(error)) is None:
            raise
        print(f"Error: {printable(cause)}", file=sys.stderr)
        sys.exit(2)


def _users_mistake(error: Exception) -> str | None:
    """The message, with the last line of the user's own code that ran. None for a fault of ours."""
    from structrl.experiments.parcels import is_users

    places = [
        f"{frame.f_code.co_filename}, line {line}, in {frame.f_code.co_name}: "
        for frame, line in traceback.walk_tb(error.__traceback__)
        if "__file__" in frame.f_globals and is_users(frame.f_globals.get("__name__"))
    ]
    place = places[-1] if places else ""
    if isinstance(error, StructRLError | OSError):
        return f"{place}{error}"
    if isinstance(error, MemoryError):
        return f"{place}There is not enough memory. {error}"
    return f"{place}{type(error).__name__}: {error}" if place else None
