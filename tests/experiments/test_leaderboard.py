import csv
import html
import io

import pytest
from matplotlib.figure import Figure
from rich.console import Console

import structrl as srl
from structrl.experiments.reproduce import Reproduction
from structrl.reports import terminal


def test_an_unsolved_seed_is_shown_and_not_averaged(tmp_path):
    solved = srl.leaderboard("taxi", ["r-max"], seeds=5, jobs=1).rows[0].steps
    limit = sorted(solved)[2]
    board = srl.leaderboard("taxi", ["r-max"], seeds=5, jobs=1, max_steps=limit, out=tmp_path)
    (row,) = board.rows
    assert row.steps == [steps if steps <= limit else None for steps in solved]
    assert (row.mean_steps, row.interval) == (None, None)
    assert board.table().rows[0][1:3] == ["unsolved", "in 2 of 5 seeds"]
    with (tmp_path / "leaderboard-runs.csv").open() as file:
        assert [run["steps"] for run in csv.DictReader(file)] == [str(s or "") for s in row.steps]
    assert (tmp_path / "leaderboard.png").read_bytes().startswith(b"\x89PNG")
    page = (tmp_path / "leaderboard.html").read_text()
    assert "Policy: fetch from Y" in page
    assert (
        f"structrl leaderboard taxi r-max --seeds 5 --seed 0 --tolerance 0.05 --max-steps {limit}"
        in page
    )


def test_a_hierarchy_gets_its_optimistic_preset_only_among_costs():
    for paid, preset in ((-1.0, "deterministic"), (5.0, None)):
        world = srl.GridWorld("S..\n..G", gamma=0.9, goal_reward=paid)
        board = srl.leaderboard(world, ["feudal-q", "r-max"], seeds=1, jobs=1, max_steps=100)
        assert [row.preset for row in board.rows] == [preset, "deterministic"]


def test_the_page_shows_the_defaults_that_were_in_use(tmp_path):
    srl.leaderboard("lock", ["q-learning(epsilon=None)"], seeds=1, max_steps=10, out=tmp_path)
    page = html.unescape((tmp_path / "leaderboard.html").read_text())
    assert "gamma=" in page and "epsilon=('visits', 0.3, 0.0, 15)" in page


def test_a_run_that_fails_while_it_is_judged_spoils_no_other():
    class Brittle(srl.DiscreteAgent):
        def choose(self, state):
            return 0

        def learn(self, *step):
            pass

        def greedy(self, state, rng):
            raise RuntimeError("no policy")

    board = srl.leaderboard("taxi", [Brittle, "r-max"], seeds=2, jobs=1)
    assert [failure.seed for failure in board.failures] == [0, 1]
    assert board.rows[1].steps == srl.leaderboard("taxi", "r-max", seeds=2, jobs=1).rows[0].steps


def test_a_default_row_that_proves_unsuited_is_left_out_and_a_named_one_refused(monkeypatch):
    def refuse(self, *step):
        raise srl.UnsuitableError("The world is noisy.")

    class Picky(srl.DiscreteAgent):
        learn = refuse

        def choose(self, state):
            return 0

    with pytest.raises(srl.UnsuitableError, match="noisy"):
        srl.leaderboard("taxi", ["r-max", Picky], seeds=2, jobs=1)
    monkeypatch.setattr("structrl.experiments.leaderboard._suited", lambda *_: ["r-max", Picky])
    board = srl.leaderboard("taxi", seeds=2, jobs=1)
    assert [row.agent for row in board.rows] == ["r-max"]
    assert (board.left_out, board.failures) == ({"Picky": "The world is noisy."}, [])
    assert "The world is noisy." in repr(board)


def test_the_tables_fit_80_columns_with_every_number_whole(monkeypatch):
    screen = Console(file=io.StringIO(), width=80)
    monkeypatch.setattr(terminal, "console", lambda stderr=False: screen)
    agents = ["q-learning", "r-max(known_after=1, best_return=0.0, gamma=1.0)"]
    board = srl.leaderboard("taxi", agents, seeds=3, jobs=1)
    study = srl.compare("taxi", agents, seeds=3, steps=3000, jobs=1)
    for section in (*board.sections(), *study.sections()):
        terminal.print_section(section)
    text = screen.file.getvalue()
    assert max(map(len, text.splitlines())) <= 80
    assert "Preset deterministic: alpha=1.0" in text
    for row in board.table().rows:
        assert row[2] in text
    for row in study.sections()[0].rows:
        assert row[2][row[2].index("(") :] in text


@pytest.mark.parametrize("overwrite", [False, True])
def test_a_reproduction_overwrites_nothing_unasked(tmp_path, overwrite):
    (tmp_path / "one.png").write_text("mine")
    reproduction = Reproduction([], Figure((1, 1)))
    for _ in range(2):
        (written,) = reproduction.save(tmp_path, "one", overwrite)
        assert written.name == ("one.png" if overwrite else "one-2.png")
    assert ((tmp_path / "one.png").read_bytes() == b"mine") != overwrite
