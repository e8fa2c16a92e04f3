"""The files that a study and a leaderboard have in common."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from structrl.core.explanation import Explanation, Section, Table
from structrl.experiments.trials import Results
from structrl.reports.tables import to_csv, to_latex, to_markdown

FIGURES = ("png", "pdf", "svg")


def file_names(page: str, figure: str, table: str, sheets: Sequence[str]) -> tuple[str, ...]:
    figures = (f"{figure}.{kind}" for kind in FIGURES)
    return f"{page}.html", *figures, f"{table}.md", f"{table}.tex", *(f"{s}.csv" for s in sheets)


def published(
    names: Sequence[str],
    description: Mapping[str, Any],
    results: Results,
    summary: str,
    sections: Sequence[Section],
    figure: Any,
    sheets: Sequence[Sequence[Mapping[str, Any]]],
) -> dict[str, bytes]:
    """The content of each of `file_names`, but for the sheets without rows."""
    from structrl.reports.figures import render
    from structrl.reports.page import Page, Profile

    images = [render(figure, FIGURES[0])]
    figure.set_layout_engine("none")  # The first drawing has laid it out.
    images += [render(figure, kind) for kind in FIGURES[1:]]
    seed, profiles = description["seeds"][0], []
    for label, runs in results.items():
        entrant, learned = description["entrants"][label], seed in runs and runs[seed].learned
        parts = Explanation.from_data(json.loads(learned)).sections if learned else []
        profiles.append(Profile(label, entrant["told"], entrant["all_settings"], parts))
    versions = sorted({run.versions for runs in results.values() for run in runs.values()})
    title, command = description["domain"], description["command"]
    page = Page(title, summary, sections, images[-1], profiles, seed, command, versions)
    tables = [section for section in sections if isinstance(section, Table)]
    texts = ["\n".join(map(to_markdown, tables)), "\n".join(map(to_latex, tables))]
    texts += [to_csv(rows) if rows else "" for rows in sheets]
    contents = [page.html().encode(), *images, *(text.encode() for text in texts)]
    return {name: content for name, content in zip(names, contents, strict=True) if content}
