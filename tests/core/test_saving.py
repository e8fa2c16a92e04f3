import dataclasses
import enum
import io
import json
import math
import os
import subprocess
import sys
import zipfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import structrl as srl
from structrl.core.archive import Archive, _checksum, write_archive
from structrl.core.atomic import write_atomically
from structrl.core.encoding import Decoder, Encoder

FORMAT_1 = Path(__file__).parent / "fixtures" / "format-1.agent"


class Colour(enum.Enum):
    RED = 1
    BLUE = 2


class Access(enum.Flag):
    READ = 1
    WRITE = 2


@dataclasses.dataclass(frozen=True, slots=True)
class Crate:
    colour: Colour
    contents: frozenset


class Place(NamedTuple):
    x: int
    crate: Crate | None


class Yard(srl.Domain):
    """Its crates appear only after the start."""

    actions = tuple(Colour)
    enumerable = False
    max_steps = 7

    def starts(self):
        return [Place(0, None)]

    def outcomes(self, state, action):
        held = state.crate.contents if state.crate else frozenset()
        crate = Crate(action, held | {f"item {state.x % 2}"})
        return [(0.5, Place(state.x + step, crate), step * action.value) for step in (0, 1)]


class Tally(srl.DiscreteAgent):
    needs = ()
    totals: np.ndarray

    def __init__(self, domain, *, seed=0, gamma=None, bonus=None):
        super().__init__(domain, seed=seed, gamma=gamma)
        self.totals, self.bonus = np.zeros((200, self.n_actions)), bonus

    def choose(self, state):
        return self.rng.below(self.n_actions)

    def learn(self, state, action, reward, *rest):
        self.totals[state, action] += reward + (self.bonus(state) if self.bonus else 0)


def through_json(value):
    encoder = Encoder()
    text = json.dumps(encoder.encode(value), allow_nan=False)
    return Decoder(encoder.arrays, encoder.classes).decode(json.loads(text))


def rewritten(path, header=None, change=lambda snapshot: None):
    """Save the file again with a change, under a right checksum."""
    archive = Archive(path)
    parts = {name: archive.part(name) for name in ("explanation", "settings", "snapshot")}
    change(parts["snapshot"])
    write_archive(path, archive.header | (header or {}), parts)
    return path


@pytest.fixture
def saved(tmp_path):
    agent = srl.make_agent("q-learning", "taxi")
    srl.train(agent, agent.origin, 150)
    agent.save(tmp_path / "taxi.agent")
    return tmp_path / "taxi.agent"


hashables = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text()
    | st.binary() | st.sampled_from([*Colour, Access.READ | Access.WRITE, Access(0)]),
    lambda inner: st.tuples(inner, inner) | st.builds(Place, inner, inner)
    | st.builds(Crate, inner, st.frozensets(inner, max_size=1)),
    max_leaves=6,
)  # fmt: skip


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.dictionaries(hashables, st.lists(hashables, max_size=2), max_size=2))
def test_values_come_back_equal_and_of_their_own_types(value):
    back = through_json(value)
    assert back == value
    assert repr(back) == repr(value)


def test_numpy_scalars_keep_their_types():
    values = [np.int32(3), np.float32(0.1), np.bool_(True), np.uint64(2**63), np.str_("a")]
    assert repr(through_json(values)) == repr(values)
    assert math.isnan(through_json(math.nan))


def test_a_class_that_is_not_loaded_is_named_and_not_imported():
    stored = [{"name": "Stranger", "module": "this", "fields": ["x"]}]
    with pytest.raises(srl.StructRLError, match=r"Stranger\(x\), which is not loaded"):
        Decoder([], stored).decode({"record": [0, 1]})
    assert "this" not in sys.modules


def test_the_domains_own_class_wins_over_a_namesake():
    def make():
        return NamedTuple("Twin", [("x", int)])

    older, newer = make(), make()
    encoder = Encoder()
    data = encoder.encode(newer(1))
    assert type(Decoder([], encoder.classes, [(older(0),)]).decode(data)) is older


def test_a_schedule_goes_on_in_a_new_process_from_mid_episode(tmp_path):
    def build():
        return srl.make_agent("q-learning", "taxi(rainy=True)", epsilon=srl.linear(1, 0, 1000))

    whole, part = build(), build()
    srl.train(whole, whole.origin, 1050)
    srl.train(part, part.origin, 400)
    part.save(tmp_path / "a")
    assert srl.load_agent(tmp_path / "a").exploration.rate(0) == pytest.approx(0.6)
    srl.train(part, part.origin, 50)
    assert part.progress.simulator.episode_length > 0
    part.save(tmp_path / "a")
    command = ["train", "taxi(rainy=True)", "q-learning", "--save", "a", "--resume", "--steps=600"]
    subprocess.run([sys.executable, "-m", "structrl", *command], cwd=tmp_path, check=True)
    assert np.array_equal(srl.load_agent(tmp_path / "a").q, whole.q)
    assert os.listdir(tmp_path) == ["a"]  # noqa: PTH208


@pytest.mark.parametrize("domain", ["FrozenLake-v1(is_slippery=False)", "Blackjack-v1"])
def test_a_gymnasium_spec_builds_itself_again(domain, tmp_path):
    agent = srl.make_agent("q-learning", domain, seed=3)
    srl.train(agent, agent.origin, 101)
    agent.save(tmp_path / "a")
    loaded = srl.load_agent(tmp_path / "a")
    runs = [srl.train(each, each.origin, 200) for each in (agent, loaded)]
    assert np.array_equal(runs[0].lengths, runs[1].lengths)
    assert np.array_equal(agent.q, loaded.q)


def test_own_states_an_own_class_and_a_setting_that_is_code(tmp_path):
    agent, path = Tally(Yard(), bonus=math.sqrt), tmp_path / "a"
    srl.train(agent, agent.origin, 52)
    agent.save(path)
    with pytest.raises(srl.StructRLError, match="agent=Tally"):
        srl.load_agent(path, Yard())
    with pytest.raises(srl.StructRLError, match="Pass the domain"):
        srl.load_agent(path, agent=Tally)
    with pytest.raises(srl.StructRLError, match=r"bonus=\.\.\."):
        srl.load_agent(path, Yard(), agent=Tally)
    loaded = srl.load_agent(path, Yard(), agent=Tally, bonus=math.sqrt)
    for each in (agent, loaded):
        srl.train(each, each.origin, 100)
    assert loaded.states.items == agent.states.items
    assert np.array_equal(loaded.totals, agent.totals)


def test_saving_refuses_to_lose_an_attribute(tmp_path):
    agent = Tally(Yard())
    agent.seen = {}
    with pytest.raises(srl.UnsuitableError, match="would lose 'seen'"):
        agent.save(tmp_path / "a")


@pytest.mark.parametrize(
    "spec", ["marker.py:X", "marker:X-v0", "structrl/Taxi-v0(domain='marker.py:X')"]
)
def test_a_stored_spec_never_runs_code(spec, saved, monkeypatch):
    monkeypatch.chdir(saved.parent)
    monkeypatch.syspath_prepend(saved.parent)
    Path("marker.py").write_text("open('ran', 'w').close()")
    rewritten(saved, {"domain": Archive(saved).header["domain"] | {"spec": spec}})
    with pytest.raises(srl.StructRLError, match="holds no code"):
        srl.load_agent(saved)
    assert srl.load_explanation(saved).agent == "q-learning"
    assert not Path("ran").exists()


def test_a_pickled_array_is_refused(saved):
    buffer, pickled = io.BytesIO(), io.BytesIO()
    np.save(pickled, np.array([{}], object))
    with zipfile.ZipFile(saved) as old, zipfile.ZipFile(buffer, "w") as new:
        for name in old.namelist():
            new.writestr(name, pickled.getvalue() if name.endswith(".npy") else old.read(name))
        new.comment = old.comment
    content = buffer.getvalue()[:-64]
    saved.write_bytes(content + _checksum(content))
    with pytest.raises(srl.StructRLError, match="damaged"):
        srl.load_agent(saved)


@pytest.mark.parametrize("other", ["taxi(rainy=True)", "taxi(max_steps=50)", "lock"])
def test_another_domain_is_refused(other, saved):
    with pytest.raises(srl.StructRLError, match="saved for another domain"):
        srl.load_agent(saved, other)


def test_any_changed_byte_or_cut_is_noticed(saved):
    content = saved.read_bytes()
    for position in range(0, len(content), 37):
        flipped = content[:position] + bytes([content[position] ^ 1]) + content[position + 1 :]
        for damaged in (flipped, content[:position]):
            saved.write_bytes(damaged)
            with pytest.raises(srl.StructRLError, match="damaged"):
                srl.load_agent(saved)


@pytest.mark.parametrize(
    "change",
    [
        lambda stored: stored.update(q=stored["q"][:10]),
        lambda stored: stored.update(q=np.zeros((500, 7))),
        lambda stored: stored.update(q=stored["q"].astype(np.float32)),
        lambda stored: stored.update(q=None),
        lambda stored: stored.update(n_actions="six"),
        lambda stored: stored.update(n_actions=600),
        lambda stored: stored.pop("rng"),
        lambda stored: stored["step_size"].update(visits=np.zeros((0, 6), np.int64)),
        lambda stored: stored["progress"]["stored"].update(state=10**9),
    ],
)
def test_a_wrong_form_never_reaches_compiled_code(change, saved):
    with pytest.raises(srl.StructRLError, match="damaged"):
        srl.load_agent(rewritten(saved, change=change))


def test_a_later_format_asks_for_an_upgrade(saved):
    with pytest.raises(srl.StructRLError, match="format 2"):
        srl.load_agent(rewritten(saved, {"format": 2}))


def test_a_file_of_format_1_still_opens():
    agent = srl.load_agent(FORMAT_1)
    assert agent.settings["seed"] == 7
    assert agent.exploration.steps == 20_050
    assert agent.q_values(srl.TaxiState(0, 4, "taxi", "R"))[5] == 0.0
    assert agent.q_values(srl.TaxiState(0, 4, "R", "R"))[4] == -1.0
    assert srl.train(agent, agent.origin, 500).episodes > 10
    assert srl.load_explanation(FORMAT_1).told == ["states"]


def test_a_failed_write_leaves_the_old_file(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    path = tmp_path / "a"
    path.write_bytes(b"old")
    path.chmod(0o600)
    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(os, "fsync", full)
        write_atomically(path, b"new", durable=True)
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (b"old", [path])
    write_atomically(path, b"new")
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (b"new", 0o600)
