from pathlib import Path
from typing import Annotated

import typer

from structrl.cli import options


def explain(
    file: Annotated[Path, typer.Argument(help="A saved agent.")], as_json: options.Json = False
) -> None:
    """What a saved agent learned."""
    from structrl.core.archive import Archive
    from structrl.core.explanation import Lines
    from structrl.reports.terminal import print_section

    archive = Archive(file)
    explanation = archive.explanation()
    with archive.reading():
        domain = archive.header["domain"]["name"]
    if as_json:
        options.print_json({"domain": domain, **explanation.to_data()})
        return
    told = f"Told: {'; '.join(explanation.told) or 'nothing'}"
    for section in (Lines(f"{explanation.agent} on {domain}", [told]), *explanation.sections):
        print_section(section)
