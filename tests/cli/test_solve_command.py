import csv
import json

from typer.testing import CliRunner

from structrl.cli import app

SHOP = """
import structrl as srl

class Shop(srl.Domain):
    actions = ("=wait", "sell")

    def starts(self):
        return ["[red]open"]

    def outcomes(self, state, action):
        print("asked")
        return [(1.0, "shut", 3.0, True)] if action == "sell" else [(1.0, state, 1.0)]

    def caveats(self):
        return ["Sundays are left out."]
"""


def solve(tmp_path, *arguments):
    (tmp_path / "shop.py").write_text(SHOP)
    result = CliRunner().invoke(app, ["solve", f"{tmp_path / 'shop.py'}:Shop", *arguments])
    assert result.exit_code == 0, result.exception
    return result.stdout


def test_json_has_the_fixed_keys_and_a_null_policy_without_actions(tmp_path):
    document = json.loads(
        solve(tmp_path, "--gamma", "0.5", "--method", "value-iteration", "--json")
    )
    assert document["start_value"] == 3 and document["error_bound"] <= 1e-6
    assert document["values"] == {"[red]open": 3, "shut": 0}
    assert document["policy"] == {"[red]open": "sell", "shut": None}
    assert document["caveats"] == ["Sundays are left out."]


def test_the_text_shows_labels_as_they_are_and_the_caveats(tmp_path):
    text = solve(tmp_path, "--gamma", "0.9")
    assert "Start value: 10\n" in text and "[red]open" in text and "Sundays are left out." in text


def test_a_horizon_is_saved_step_by_step_and_no_cell_is_a_formula(tmp_path):
    solve(tmp_path, "--gamma", "1", "--horizon", "2", "--out", str(tmp_path / "out"))

    def rows(name):
        return list(csv.reader((tmp_path / "out" / name).read_text().splitlines()))[1:]

    assert rows("solution.csv") == [["[red]open", "4.0", "'=wait"], ["shut", "0.0", ""]]
    assert [row[2] for row in rows("plan.csv")] == ["'=wait", "", "sell", ""]


def test_a_grid_is_drawn_with_arrows():
    assert "→→→→→→→→→→→↓" in CliRunner().invoke(app, ["solve", "cliff-walking"]).stdout
