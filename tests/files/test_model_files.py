import csv
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import structrl as srl
from structrl.files.labels import from_cell, to_cell

CLEAN = """state,action,next_state,probability,reward,terminated
007,go,NA,0.25,1500.5,false
007,go,Zürich,0.75,-2,false
NA,go,7,1,0.5,true
Zürich,go,7,1,3,true
"""
START_VALUE = 0.25 * 1501 + 0.75 * 1
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")
HEADER, *ROWS = CLEAN.splitlines()


@pytest.fixture
def read(tmp_path):
    def read(content, **arguments):
        path = tmp_path / "model.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return srl.make_domain(path, **arguments)

    return read


SAVED_OTHERWISE = {
    "clean": CLEAN,
    "decimal commas": SEMICOLONS,
    "thousands points": SEMICOLONS.replace("1500", "1.500"),
    "thousands commas": CLEAN.replace("1500.5", '"1,500.5"'),
    "tabs": CLEAN.replace(",", "\t"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old mac": CLEAN.replace("\n", "\r"),
    "title": 'My "model", with a state and a reward\n\n' + SEMICOLONS,
    "empty rows": CLEAN.replace("\nNA", "\n\n,,,,,\n  \nNA") + ",,,,,\n",
    "letter case": "\n".join([HEADER.title().replace("_", " "), *ROWS]).replace("true", "TRUE"),
    "spaces": CLEAN.replace(",", " , "),
    "separator at the end": "\n".join([HEADER, *(f"{row}," for row in ROWS)]),
    "real minus": CLEAN.replace("-", "−"),
    "decomposed accent": CLEAN.replace("ü", "u\u0308", 1),
    "repeated outcome": CLEAN.replace("0.75,-2,false", "0.5,-2,no\n007,go,Zürich,0.25,-2,no"),
    "other spelling": "\n".join(["idstatefrom,idaction,idstateto,probability,reward,done", *ROWS]),
}


@pytest.mark.parametrize("content", SAVED_OTHERWISE.values(), ids=SAVED_OTHERWISE)
def test_a_file_as_people_save_it_gives_the_clean_result(content, read):
    domain = read(content, start="007")
    assert list(domain.states()) == ["007", "NA", "Zürich", "7"]
    assert domain.fingerprint == read(CLEAN, start="007").fingerprint
    assert srl.solve(domain, gamma=1.0).start_value == pytest.approx(START_VALUE)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("0.75", "0.7"), "Line 2 .*go in state 007 sum to 0.95"),
        ("Title\n\n" + CLEAN.replace(",3,", ",n/a,"), "Line 7 .*reward is 'n/a'"),
        (CLEAN.replace("007,go,NA", '"0\n7",go,NA').replace(",3,", ",inf,"), "Line 6 .*'inf'"),
        (CLEAN.replace("0.25", "-0.25"), "Line 2 .*not from 0 to 1"),
        (CLEAN.replace("0.5,true", "0,5,true"), "Line 4 .*more cells"),
        (CLEAN.replace("1,0.5,true", "1,0,0,5,true"), "Line 4 .*more cells"),
        (CLEAN.replace("NA,go", '"NA,go'), "Line 4 .*never closed"),
        (CLEAN.replace("3,true", "3,maybe"), "Line 5 .*true or false"),
        (CLEAN.replace("3,true", "3,false"), "Line 5 .*7 has no rows"),
        (CLEAN.replace("NA,go", "NA,"), "Line 4 .*action is empty"),
        (SEMICOLONS.replace("0,5;true", "0.5;true"), "Line 4 .*decimal comma"),
        (CLEAN.replace("action", "move"), "no column for action"),
        (CLEAN.replace("terminated", "Reward"), "two columns"),
        (HEADER, "no rows"),
        ("\n".join(ROWS), "no header"),
        ("", "is empty"),
    ],
)
def test_a_wrong_file_is_named_by_line_and_cause(content, message, read):
    with pytest.raises(srl.StructRLError, match=message):
        read(content)


def test_a_number_that_reads_two_ways_needs_the_decimal_mark(read):
    content = "s\ta\tsp\tp\tr\nA\tgo\tB\t1\t1,500\n"
    with pytest.raises(srl.StructRLError, match=r"Line 2 .*two ways"):
        read(content)
    rewards = [read(content, decimal=mark).outcomes("A", "go")[0].reward for mark in ",."]
    assert rewards == [1.5, 1500]


def test_a_short_utf_8_file_with_symbols_is_not_taken_for_windows_text(read):
    assert read("s,a,sp,p,r\nA,go,B,1,−2\n").outcomes("A", "go")[0].reward == -2


def test_a_state_without_rows_ends_the_episode_and_is_reported(read):
    domain = read("s,a,sp,p,r\n10,0,9,1,1\n9,0,2,1,1\n")
    assert list(domain.states()) == ["2", "9", "10"]
    assert srl.solve(domain, gamma=1.0).value(10) == 2
    assert domain.caveats() == ["States without rows end the episode: 2."]


class Awkward(srl.Domain):
    actions = ("=1+1", "-1")
    labels = ("@home", "'=x", 'a,"b"\nc', "007", "北")

    def starts(self):
        return {"@home": 0.75, "007": 0.25}

    def outcomes(self, state, action):
        following = self.labels[(self.labels.index(state) + 1) % 5]
        yield srl.Outcome(1 / 3, following, math.pi, duration=srl.Exponential(2.0))
        yield srl.Outcome(2 / 3, state, -1.125, action == "-1", reward_rate=0.5)


@pytest.mark.parametrize("domain", ["taxi(rainy=True)", "FrozenLake-v1", Awkward])
def test_a_written_model_has_the_same_values(domain, tmp_path):
    domain = srl.make_domain(domain)
    srl.write_model(domain, tmp_path / "m.csv")
    before, after = (srl.solve(each, gamma=0.9) for each in (domain, tmp_path / "m.csv"))
    assert after.start_value == pytest.approx(before.start_value, abs=1e-5)
    assert np.allclose(
        [after.value(state) for state in domain.state_space], before.values, atol=1e-5
    )


def test_written_labels_are_no_formulas_and_read_back_as_typed(tmp_path):
    srl.write_model(Awkward, tmp_path / "m.csv")
    with (tmp_path / "m.csv").open(encoding="utf-8-sig", newline="") as file:
        assert not [cell for row in csv.reader(file) for cell in row if cell[0] in "=@"]
    back = srl.make_domain(tmp_path / "m.csv")
    assert (set(back.states()), back.actions) == (set(Awkward.labels), Awkward.actions)


@settings(derandomize=True, deadline=None)
@given(st.text("'=+-@\t 1.ae", max_size=5))
def test_a_cell_gives_back_its_label(label):
    cell = to_cell(label)
    assert from_cell(cell) == label
    if cell.startswith("\t") or cell.lstrip().startswith(("=", "+", "-", "@")):
        assert math.isfinite(float(cell))
