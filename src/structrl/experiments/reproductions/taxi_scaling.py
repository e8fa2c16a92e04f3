"""Objects on Taxi: a larger map, other maps, rain, and carrying rules over (Diuk et al., 2008)."""

from functools import partial
from typing import Any

import numpy as np

from structrl.core.errors import StructRLError
from structrl.core.explanation import Lines, Table
from structrl.domains.taxi import Taxi
from structrl.experiments.leaderboard import make_judge, steps_to_optimal
from structrl.experiments.reproduce import Claim, Reproduction, Setup
from structrl.planning.judge import Judge
from structrl.registry.agents import make_agent
from structrl.reports.figures import new_figure

MAX_STEPS = 200_000
OCCAM = "occam-r-max(deterministic=True)"
RESTRICTED = "doormax(add_only=True, optimistic_policy=False)"
MAP_SIZES = ((3, 3), (4, 6), (6, 4), (6, 6), (7, 7))
KNOWN_AFTER = (1, 2, 3, 5, 8)

Problem = tuple[Taxi, Judge]


def random_taxi(width: int, height: int, seed: int) -> Taxi:
    """A map with three to five landmarks, and a wall between a quarter of the neighbours."""
    generator = np.random.default_rng(seed)
    while True:
        cells = np.full((height, width), " ")
        count = int(generator.integers(3, 6))
        cells.flat[generator.choice(cells.size, count, replace=False)] = list("ABCDE"[:count])
        sides = np.where(generator.random((height, width)) < 0.25, "|", ":")
        sides[:, -1] = "|"
        border = f"+{'-' * (2 * width - 1)}+"
        rows = ["|" + "".join(row) for row in np.char.add(cells, sides)]
        try:
            return Taxi(map="\n".join([border, *rows, border]))
        except StructRLError:  # A wall cut the map in two.
            continue


def _steps(spec: str, domain: Taxi, judge: Judge, seed: int) -> float:
    agent = make_agent(spec, domain, seed=seed)
    return steps_to_optimal(agent, domain, judge, seed, MAX_STEPS)[0] or np.inf


def _extra_steps(spec: str, small: Problem, large: Problem, seed: int) -> float:
    agent = make_agent(spec, small[0], seed=seed)
    steps_to_optimal(agent, *small, seed, MAX_STEPS)
    carried = agent.carried_to(large[0])
    large[1].reseed(seed)
    if large[1].passes(carried.judged()):
        return 0.0
    return steps_to_optimal(carried, *large, seed, MAX_STEPS)[0] or np.inf


def taxi_scaling(setup: Setup) -> Reproduction:
    def judged(domain: Taxi, all_starts: bool = True) -> tuple[Taxi, Judge]:
        return domain, make_judge(domain, all_starts)[0]

    def mean(spec: str, problem: tuple[Taxi, Judge], seeds: int) -> float:
        return float(np.mean(setup.over_seeds(partial(_steps, spec, *problem), seeds, spec)))

    sizes = Taxi(), Taxi(size=10)
    probes, starts = [judged(each, False) for each in sizes], [judged(each) for each in sizes]
    counts = {
        "doormax, probes": [mean("doormax", probes[0], 100), mean("doormax", probes[1], 20)],
        "occam-r-max, every start": [mean(OCCAM, starts[0], 100), mean(OCCAM, starts[1], 20)],
    }
    doormax, occam = counts.values()
    undeclared = mean("occam-r-max", starts[0], 100)
    extra = {
        spec: np.array(setup.over_seeds(partial(_extra_steps, spec, small, large), 20, spec))
        for spec, (small, large) in ((OCCAM, starts), ("doormax", probes), (RESTRICTED, probes))
    }
    others = {f"{w}×{h}": judged(random_taxi(w, h, w * h + w)) for w, h in MAP_SIZES}
    maps = {
        name: (mean(OCCAM, each, 10), mean("doormax", each, 10)) for name, each in others.items()
    }
    most, share = max(a for a, _ in maps.values()), max(a / b for a, b in maps.values())
    rain = judged(Taxi(rainy=True))
    flat = {m: mean(f"r-max(known_after={m})", rain, 10) for m in KNOWN_AFTER}
    best, wet = min(flat, key=flat.__getitem__), mean("occam-r-max", rain, 20)

    def transfer(name: str, spec: str, required: bool) -> Claim:
        steps = extra[spec]
        measured = f"{steps.mean():.0f}; none in {(steps == 0).sum()} of {len(steps)} seeds"
        return Claim(f"{name}: no extra steps on 10×10", 0, measured, not steps.any(), required)

    claims = [
        Claim("DOORmax, 5×5: at most 10% above", 529, doormax[0], doormax[0] <= 1.1 * 529),
        Claim("DOORmax, 10×10: at most 1,250 steps", 821, doormax[1], doormax[1] <= 1250),
        Claim("Occam, 5×5, every start: at most 100", None, occam[0], occam[0] <= 100),
        Claim("The same, not told that there is no noise", None, undeclared, undeclared <= 100),
        Claim("Occam, 10×10, every start: at most 150", None, occam[1], occam[1] <= 150),
        transfer("Occam, carried over", OCCAM, True),
        transfer("DOORmax, carried over", "doormax", False),
        transfer("DOORmax that only shifts numbers and avoids the unknown", RESTRICTED, False),
        Claim("Occam, each random map: at most 150", None, most, most <= 150),
        Claim("Occam, each random map: at most a fifth of DOORmax's", None, share, share <= 0.2),
        Claim(
            "Occam, rainy: at most a tenth of R-max's steps",
            None,
            f"{wet:.0f} against {flat[best]:,.0f} (known_after={best})",
            wet <= flat[best] / 10,
        ),
    ]
    agent = make_agent(OCCAM, sizes[0], seed=setup.seed)
    steps_to_optimal(agent, *starts[0], setup.seed, MAX_STEPS)
    table = Table(
        "Steps until every start is optimal, on random maps",
        ["map", "occam-r-max", "doormax"],
        [[name, *steps] for name, steps in maps.items()],
    )
    rules = Lines("Occam R-max's rules on 5×5", agent.rules.lines())
    return Reproduction(claims, _figure(counts, maps), [table, rules])


def _figure(counts: dict[str, list[float]], maps: dict[str, tuple[float, float]]) -> Any:
    figure, panels = new_figure(2)
    on_maps = {
        "doormax": [b for _, b in maps.values()],
        "occam-r-max": [a for a, _ in maps.values()],
    }
    contents = [
        ("The two standard maps", ["5×5", "10×10"], counts),
        ("Random maps, every start", list(maps), on_maps),
    ]
    for axes, (title, names, series) in zip(panels, contents, strict=True):
        for offset, (label, steps) in zip((-0.2, 0.2), series.items(), strict=True):
            bars = axes.bar(np.arange(len(names)) + offset, steps, 0.4, label=label)
            axes.bar_label(bars, fmt="{:.0f}")
        axes.set_xticks(range(len(names)), names)
        axes.set(title=title, ylabel="steps until optimal")
        axes.margins(y=0.25)
        axes.legend(frameon=False, loc="upper left")
    return figure
