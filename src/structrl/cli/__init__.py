"""The command line: it parses, calls the library and prints. Commands import on use."""

import sys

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
    try:
        app(prog_name="structrl")
    except (StructRLError, OSError) as error:
        from structrl.reports.terminal import printable

        print(f"Error: {printable(str(error))}", file=sys.stderr)
        sys.exit(2)
