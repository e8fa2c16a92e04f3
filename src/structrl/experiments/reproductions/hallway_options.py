"""Planning and learning with hallway options (Sutton, Precup and Singh, 1999)."""

from typing import Any

import numpy as np

from structrl.agents.hierarchical.option_model_learner import OptionModelLearner
from structrl.agents.hierarchical.smdp_q import SMDPQ
from structrl.core.arrays import Floats
from structrl.core.explanation import Table
from structrl.core.loop import train
from structrl.domains.four_rooms import FourRooms
from structrl.experiments.reproduce import Claim, Reproduction, Setup
from structrl.experiments.statistics import mean_band
from structrl.planning.option_planning import option_models
from structrl.reports.figures import draw_bands, draw_map, new_figure

GOALS = {"G1": (7, 9), "G2": (9, 9)}
SETS: dict[str, dict[str, Any]] = {
    "actions": {"options": []},
    "hallways": {"primitives": False},
    "both": {},
}
ALPHAS = {("G1", "hallways"): 1 / 16, ("G2", "both"): 1 / 4}  # the paper's; the others are 1/8
EPISODES, SHOWN_SWEEPS = 1000, 4
MODEL_STEPS, MODEL_POINTS = 2000, 20


def hallway_options(setup: Setup) -> Reproduction:
    rooms = {name: FourRooms(goal=goal) for name, goal in GOALS.items()}
    empty = FourRooms(goal=(), start=())
    # The paper plans with models that ignore the goal, and holds the goal's value at 1.
    sweeps = {
        (goal, name): option_models(empty, **settings).sweeps(200, {GOALS[goal]: 1.0})
        for goal in GOALS
        for name, settings in SETS.items()
    }
    needed = {key: int((values > 0).all(axis=1).argmax()) for key, values in sweeps.items()}
    runs = setup.over_seeds(lambda seed: _lengths(rooms, seed), 100, "SMDP Q-learning")
    lengths = {key: np.array([run[key] for run in runs]) for key in sweeps}
    exact = np.stack([each.arrivals.toarray() for each in option_models(empty).models], axis=1)
    errors = np.array(setup.over_seeds(lambda seed: _errors(empty, exact, seed), 30, "Models"))
    first = {key: each[:, 0].mean() for key, each in lengths.items()}
    last = {key: each[:, -100:].mean() for key, each in lengths.items()}
    stepwise, at_the_end = errors[:, :, -1].mean(axis=0)
    reached = (sweeps["G2", "both"][1:5] > 0).sum(axis=1).tolist()
    gap = max(abs(sweeps[goal, "both"][-1] - sweeps[goal, "actions"][-1]).max() for goal in GOALS)
    claims = [
        Claim(
            "With hallway options, two sweeps carry G1's value to every state",
            "2 sweeps",
            f"{needed['G1', 'hallways']} sweeps, against {needed['G1', 'actions']} with actions",
            needed["G1", "hallways"] == 2 < needed["G1", "actions"],
        ),
        Claim(
            "G2's value spreads cell by cell to a hallway, then room by room",
            "every state after 4 sweeps",
            f"{', '.join(map(str, reached))} states; actions need {needed['G2', 'actions']} sweeps",
            reached == [5, 13, 53, 104],
        ),
        Claim("Adding options leaves the optimal values as they are", 0, float(gap), gap < 1e-6),
        Claim(
            "Options shorten even the first episode",
            "shorter",
            "; ".join(
                f"{g}: {first[g, 'both']:.0f} against {first[g, 'actions']:.0f}" for g in GOALS
            ),
            all(first[goal, "both"] < first[goal, "actions"] for goal in GOALS),
        ),
        Claim(
            "Hallway options alone end worst on G2",
            "worst",
            ", ".join(f"{name} {last['G2', name]:.1f}" for name in SETS),
            last["G2", "hallways"] == max(last["G2", name] for name in SETS),
        ),
        Claim(
            "Models are learned faster within options than at their ends",
            "faster",
            f"error {stepwise:.3f} against {at_the_end:.3f}",
            stepwise < at_the_end,
        ),
    ]
    # Hallway options pass over a goal inside a room, so on their own they plan nothing for it.
    planned = {key: [needed[key], sweeps[key][-1, 0]] for key in sweeps if needed[key]}
    rows = [
        [*key, *planned.get(key, [None, None]), round(first[key]), round(last[key], 1)]
        for key in sweeps
    ]
    columns = ["goal", "choices", "sweeps", "V(1, 1)", "first episode", "last 100 episodes"]
    figure = _figure(empty, sweeps, lengths, errors)
    return Reproduction(claims, figure, [Table("Planning and learning", columns, rows)])


def _lengths(rooms: dict[str, FourRooms], seed: int) -> dict[tuple[str, str], Any]:
    lengths = {}
    for goal, domain in rooms.items():
        for name, settings in SETS.items():
            alpha = ALPHAS.get((goal, name), 1 / 8)
            agent = SMDPQ(domain, seed=seed, alpha=alpha, epsilon=0.1, all_states=False, **settings)
            lengths[goal, name] = train(agent, domain, episodes=EPISODES).lengths
    return lengths


def _errors(empty: FourRooms, exact: Floats, seed: int) -> Floats:
    """(2, points): the mean of Σ|M − true M| over the hallway options' starts."""
    errors = np.zeros((2, MODEL_POINTS))
    for row, intra_option in zip(errors, (True, False), strict=True):
        agent = OptionModelLearner(empty, seed=seed, alpha=0.25, intra_option=intra_option)
        counted = agent.runner.menu.rows & agent.table.offered
        for point in range(MODEL_POINTS):
            train(agent, empty, MODEL_STEPS)
            row[point] = np.abs(agent.arrivals - exact)[counted].sum(axis=1).mean()
    return errors


def _figure(empty: FourRooms, sweeps: Any, lengths: Any, errors: Floats) -> Any:
    figure, (unused,) = new_figure(size=(12.0, 8.6))
    unused.remove()
    layout = figure.add_gridspec(2, 1, height_ratios=(5, 3.6))
    top, bottom = (figure.add_subfigure(layout[row]) for row in range(2))
    marks = ["G" if cell == GOALS["G2"] else "" for cell in empty.cells]
    for row, name in zip(top.subplots(2, SHOWN_SWEEPS + 1), ("actions", "both"), strict=True):
        for sweep, axes in enumerate(row):
            values = sweeps["G2", name][sweep]
            title = f"{'Actions' if name == 'actions' else 'With hallway options'}, sweep {sweep}"
            shades = np.where(values > 0, np.sqrt(values), np.nan)
            draw_map(axes, empty.to_map(title, marks, shades), 0.0, 1.0)
    *curves, models = bottom.subplots(1, 3)
    episodes = np.arange(1, EPISODES + 1)
    for axes, goal in zip(curves, GOALS, strict=True):
        draw_bands(axes, {name: (episodes, *mean_band(lengths[goal, name])) for name in SETS})
        axes.set(xscale="log", yscale="log", xlabel="episode", ylabel="steps per episode")
        axes.set_yticks([30, 100, 300, 1000], ["30", "100", "300", "1000"])
        axes.yaxis.set_minor_formatter("")
        axes.set_title(f"SMDP Q-learning, goal {goal} at {GOALS[goal]}", fontsize=10)
    steps = MODEL_STEPS * np.arange(1, MODEL_POINTS + 1)
    names = ("intra-option", "at the option's end")
    draw_bands(models, {name: (steps, *mean_band(errors[:, i])) for i, name in enumerate(names)})
    models.set(xlabel="steps", ylabel="error in where an option ends")
    models.set_title("Learning the options' models", fontsize=10)
    return figure
