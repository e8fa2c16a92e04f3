import json
import sys

import pytest

from structrl.cli import main

SOURCE = """\
import os
import structrl as srl

class Shop(srl.Domain):
    actions = ("wait", "sell")

    def __init__(self, prices):
        self.prices = prices

    def starts(self):
        return [0]

    def outcomes(self, state, action):
        os.write(1, b"noise")
        return [(1.0, 0, self.prices[action], True)]
"""
WORKING = "shop.py:Shop(prices={'wait': 0, 'sell': 2})"


@pytest.fixture
def run(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "shop.py").write_text(SOURCE)
    (tmp_path / "typo.py").write_text("\nclass Shop(\n")
    (tmp_path / "needy.py").write_text("import no_such_package\n")

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["structrl", *arguments])
        with pytest.raises(SystemExit) as ending:
            main()
        return ending.value.code, *capfd.readouterr()

    return run


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("typo.py:Shop", "typo.py, line 2: '(' was never closed"),
        ("needy.py:Shop", "needy.py, line 1, in <module>: ModuleNotFoundError"),
        ("shop.py:Shop", "missing 1 required positional argument: 'prices'"),
        ("shop.py:Shop(prices={'wait': 0})", "shop.py, line 15, in outcomes: KeyError: 'sell'"),
    ],
)
def test_a_fault_in_the_users_file_is_one_message(run, spec, cause):
    status, _, errors = run("solve", spec)
    assert status == 2 and cause in errors and errors.count("\n") == 1


def test_a_fault_of_the_library_keeps_its_traceback(run, monkeypatch):
    monkeypatch.setattr("structrl.planning.solve.solve", None)
    with pytest.raises(TypeError):
        run("solve", "lock")


def test_json_is_alone_even_if_a_domain_writes_past_python(run):
    status, printed, errors = run("solve", WORKING, "--json")
    assert status == 0 and json.loads(printed)["start_value"] == 2 and "noise" in errors


def test_solve_replaces_another_solution_only_when_asked(run, tmp_path):
    first = "solve", "lock", "--out", "out", "--gamma", "0.5"
    assert run(*first)[0] == run(*first)[0] == 0
    kept = (tmp_path / "out/solution.csv").read_text()
    status, _, errors = run(*first[:-1], "0.9")
    assert status == 2 and "--overwrite" in errors
    assert (tmp_path / "out/solution.csv").read_text() == kept
    assert run(*first[:-1], "0.9", "--overwrite")[0] == 0
    assert (tmp_path / "out/solution.csv").read_text() != kept
