import subprocess
import sys

import pytest

import structrl as srl
from structrl.registry.specs import parse_spec


@pytest.mark.parametrize(
    ("text", "name", "arguments"),
    [
        ("taxi", "taxi", {}),
        (" taxi() ", "taxi", {}),
        ("taxi(size=10, map='a (1).txt')", "taxi", {"size": 10, "map": "a (1).txt"}),
        ("maze (1).txt", "maze (1).txt", {}),
        ("maze (1).txt(start=(0, 1))", "maze (1).txt", {"start": (0, 1)}),
        ("shop.py:Shop(stock=[1, -2])", "shop.py:Shop", {"stock": [1, -2]}),
    ],
)
def test_a_spec_is_a_name_and_literals(text, name, arguments):
    assert parse_spec(text) == (name, arguments)


@pytest.mark.parametrize(
    "text", ["taxi(10)", "taxi(size=5+5)", "taxi(size=print(1))", "taxi(size=5", "taxi(map=a.txt)"]
)
def test_anything_else_is_refused(text):
    with pytest.raises(srl.StructRLError, match="key=value"):
        srl.make_domain(text)


@pytest.mark.parametrize(
    ("agent", "domain", "suggestion"),
    [
        ("q-lerning", "taxi", "q-learning"),
        ("r-max(known_afer=1)", "taxi", "known_after"),
        ("r-max", "taxy", "taxi"),
        ("r-max", "taxi(rain=True)", "rainy"),
        ("r-max", "Taxi-v3", "Taxi-v4"),
    ],
)
def test_a_misspelt_name_gets_a_suggestion(agent, domain, suggestion):
    with pytest.raises(srl.StructRLError, match=f"Did you mean '{suggestion}'"):
        srl.make_agent(agent, domain)


SHOP = """
import structrl as srl

class Shop(srl.Domain):
    actions = ["sell"]
    def __init__(self, price=1):
        self.price = price
    def starts(self):
        return ["open"]
    def outcomes(self, state, action):
        yield srl.Outcome(1, "shut", self.price * {factor}, True)
"""


def test_a_users_file_is_read_afresh_after_an_edit(tmp_path):
    path = tmp_path / "shop.py"
    for factor in (1, 2):
        path.write_text(SHOP.format(factor=factor))
        assert srl.solve(f"{path}:Shop(price=3)").start_value == pytest.approx(3 * factor)
    with pytest.raises(srl.StructRLError, match="Did you mean 'Shop'"):
        srl.make_domain(f"{path}:Shp")


LIGHT = """
import sys
from structrl.cli import app
for arguments in (["--help"], ["list"]):
    app(arguments, standalone_mode=False)
assert not {"numba", "numpy", "pandas", "matplotlib", "jax", "gymnasium"} & sys.modules.keys()
"""


def test_help_and_list_load_nothing_heavy():
    assert "q-learning" in subprocess.check_output([sys.executable, "-c", LIGHT], text=True)
