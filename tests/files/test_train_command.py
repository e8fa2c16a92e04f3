import json

import numpy as np
import pytest
from typer.testing import CliRunner

import structrl as srl
from structrl.cli import app
from structrl.registry import keeping

OWN = """
import numpy as np
import structrl as srl

class Ring(srl.Domain):
    actions = ("\\x1b[31mon",)

    def starts(self):
        return [0]

    def outcomes(self, state, action):
        return [(1.0, (state + 1) % 3, 1.0)]

class Counter(srl.DiscreteAgent):
    seen: int = 0

    def __init__(self, domain, *, seed=0, gamma=None):
        super().__init__(domain, seed=seed, gamma=gamma)
        self.seen = 0

    def action_values(self, state):
        return np.array([float(self.seen)])

    def choose(self, state):
        return 0

    def learn(self, *step):
        self.seen += 1
"""


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda line: CliRunner().invoke(app, line.split(), catch_exceptions=False).stdout


def test_own_code_is_resumed_and_explained_without_its_file(run, tmp_path):
    (tmp_path / "own.py").write_text(OWN)
    run("train own.py:Ring own.py:Counter --steps 5 --save a")
    run("train own.py:Ring own.py:Counter --steps 7 --save a --resume")
    (tmp_path / "own.py").unlink()
    assert json.loads(run("explain a --json"))["sections"][0]["rows"][0][2] == 12
    assert "\\x1b[31mon" in run("explain a")


def test_an_interrupted_run_keeps_its_last_save(run, monkeypatch):
    train, calls = keeping.loop.train, []

    def interrupted(*arguments, **options):
        calls.append(train(*arguments, **options))
        if len(calls) == 3:
            raise KeyboardInterrupt
        return calls[-1]

    with monkeypatch.context() as patch:
        patch.setattr(keeping.loop, "train", interrupted)
        run("train taxi q-learning --steps 1000 --save-every 130 --save a")
    run("train taxi q-learning --steps 740 --save a --resume")
    run("train taxi q-learning --steps 1000 --save b")
    assert np.array_equal(srl.load_agent("a").q, srl.load_agent("b").q)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train taxi r-max --save a --resume", "holds the agent q-learning"),
        ("train taxi q-learning(alpha=0.5) --save a --resume", "keeps its settings"),
        ("train taxi q-learning --seed 1 --save a --resume", "seed=0, not 1"),
        ("train lock q-learning --save a --resume", "another domain"),
        ("train taxi q-learning --resume", "need --save"),
        ("train taxi q-learning --save b --resume", "Cannot read b"),
        ("train taxi q-learning --save nowhere/a", "directory is missing"),
        ("train taxi q-learning --log b.csv", "Cannot read b.csv"),
    ],
)
def test_a_mistake_is_named_and_leaves_the_file(line, message, run, tmp_path):
    run("train taxi q-learning --steps 10 --save a")
    before = (tmp_path / "a").read_bytes()
    with pytest.raises(srl.StructRLError, match=message):
        run(line)
    assert (tmp_path / "a").read_bytes() == before
