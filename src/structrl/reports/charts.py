"""The figures of a study and of a leaderboard."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, LogLocator, NullFormatter, PercentFormatter

from structrl.reports.figures import draw_bands, new_figure, wrapped

Bands = Mapping[str, tuple[Any, Any, Any, Any]]
MOST_DOTS = 300  # seeds drawn per agent
_BESIDE = {"loc": "upper left", "bbox_to_anchor": (1.0, 1.0), "fontsize": 9}


def curves_figure(
    title: str, measure: str, bands: Bands, optimum: Any, changes: Sequence[int], around: Bands
) -> Figure:
    """Learning curves and, where tasks change, the mean curve `around` a change.

    Where the first steps dwarf the rest, a second panel shows the end enlarged.
    """
    ends = [] if around else _crowded_at_the_top(bands, optimum)
    enlarged = bool(ends)
    tall = max(4.0, 0.25 * len(bands))
    figure, panels = new_figure(2, size=(5.6, tall)) if around or enlarged else _single(tall)
    whole, last = panels[0], panels[-1]
    draw_bands(whole, bands, optimum, _BESIDE)
    whole.set(title=wrapped(title, 50), xlabel="steps", ylabel=measure)
    for change in changes if len(changes) <= 50 else ():
        whole.axvline(change, color="grey", linewidth=0.6, linestyle=":")
    if around:
        draw_bands(last, around, None if optimum is None else np.mean(optimum), _BESIDE)
        last.axvline(0, color="grey", linewidth=0.8, linestyle=":")
        last.set(title="around a change of task", xlabel="steps since the change")
    elif enlarged:
        draw_bands(last, bands, optimum, _BESIDE)
        margin = 0.1 * np.ptp(ends)
        last.set(
            title="enlarged", xlabel="steps", ylim=(min(ends) - 3 * margin, max(ends) + margin)
        )
    if last is not whole:
        whole.get_legend().remove()
    for axes in panels:
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    return figure


def _single(height: float) -> tuple[Figure, list[Any]]:
    return new_figure(size=(8.5, height))


def _crowded_at_the_top(bands: Bands, optimum: Any) -> list[float]:
    """The late values of the curves that end too close to the best to be told apart."""
    best = [] if optimum is None else [float(np.max(optimum))]
    means = np.concatenate([best, *(mean for _, mean, _, _ in bands.values())])
    near = means.max() - 0.1 * np.ptp(means)
    late = [np.array(band)[:, -max(1, len(x) // 5) :] for x, *band in bands.values()]
    crowd = [each for each in late if each.min() > near]
    ends = [*best, *(end for each in crowd for end in (each.min(), each.max()))]
    return ends if len(crowd) + len(best) > 1 and np.ptp(ends) > 0 else []


def leaderboard_figure(
    title: str, rows: Sequence[Mapping[str, Any]], solved: Bands, max_steps: int
) -> Figure:
    """Every seed's steps with their mean, and the share of seeds `solved` after so many steps."""
    figure, (dots, shares) = new_figure(2, size=(5.8, max(3.4, 1.3 + 0.36 * len(rows))))
    marks = {}
    for place, row in enumerate(rows):
        steps = np.array(row["steps"], float)
        some = steps[:MOST_DOTS]
        jitter = place + np.random.default_rng(0).uniform(-0.22, 0.22, len(some))
        dots.plot(some, jitter, ".", color=f"C{place}", alpha=0.55, markersize=7, markeredgewidth=0)
        if row["mean_steps"] is not None:
            dots.plot(row["interval"], [place, place], color="black", linewidth=1.5)
            (marks["mean"],) = dots.plot(row["mean_steps"], place, "k|", markersize=13)
        if unsolved := int(np.isnan(steps).sum()):
            (marks["unsolved"],) = dots.plot(max_steps, place, "x", color="crimson")
            dots.annotate(f"  {unsolved}", (max_steps, place), va="center", color="crimson")
        if row["published"]:
            style = {"color": "black", "markerfacecolor": "none", "markersize": 6}
            (marks["published"],) = dots.plot(row["published"], place, "D", **style)
    dots.set_yticks(range(len(rows)), [wrapped(row["agent"], 24) for row in rows])
    dots.set(ylim=(len(rows) - 0.4, -0.6), title=wrapped(title, 50))
    dots.legend(marks.values(), marks, frameon=False, fontsize=8)
    dots.grid(axis="x", alpha=0.25)
    draw_bands(shares, solved, None, _BESIDE)
    shares.set(title="seeds solved", ylim=(-0.02, 1.02))
    shares.yaxis.set_major_formatter(PercentFormatter(1.0))
    for axes in (dots, shares):
        axes.set(xscale="log", xlabel="steps")
        low, high = axes.set_xlim(_span(solved))
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 300 * low else (1,)))
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.xaxis.set_minor_formatter(NullFormatter())
    return figure


def _span(bands: Bands) -> tuple[float, float]:
    x = next(iter(bands.values()))[0]
    return min(x[0] / 1.5, x[-1] / 8), 1.8 * x[-1]
