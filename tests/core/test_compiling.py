import copy
import os
import signal
import subprocess
import sys
import time

import numpy as np
import pytest

from structrl.core.arrays import Floats, grown
from structrl.core.compiling import Compiled, compiled
from structrl.core.rng import Rng


class Log(Compiled):
    length: int
    entries: Floats
    rng: Rng

    def __init__(self):
        self.length, self.entries, self.rng = 0, np.zeros(1), Rng(0, "log")

    def make_room(self, length: int) -> None:
        if length > 5000:
            raise OverflowError(f"no room for {length}")
        self.entries = grown(self.entries, length)

    @compiled
    def fill(self, count: int) -> None:
        for _ in range(count):
            if self.length == len(self.entries):
                self.make_room(self.length + 1)
            self.entries[self.length] = self.rng.uniform()
            self.length += 1

    @compiled
    def filled(self) -> Floats:
        return self.entries[: self.length]


def test_compiled_code_grows_an_array_through_python():
    log = Log()
    log.fill(4000)
    assert log.length == 4000
    assert np.histogram(log.filled(), 4, (0, 1))[0] == pytest.approx([1000] * 4, rel=0.1)


def test_an_exception_passes_through_compiled_code():
    with pytest.raises(OverflowError, match="no room for 8193"):
        Log().fill(10_000)


def test_a_returned_view_is_a_copy():
    log = Log()
    log.fill(3)
    log.filled()[:] = 7
    assert log.entries.max() < 1


def test_copies_and_snapshots_go_on_alike_and_apart():
    log, restored = Log(), Log()
    log.fill(3)
    copied = copy.deepcopy(log)
    restored.restore(log.snapshot())
    for each in (log, copied, restored):
        each.fill(5)
    assert log.filled().tolist() == copied.filled().tolist() == restored.filled().tolist()
    assert log.length == 8


def test_a_field_keeps_its_type():
    log = Log()
    log.fill(1)
    with pytest.raises(TypeError, match="entries"):
        log.entries = np.zeros(4, np.int8)


RULE = """
import structrl as srl
STEP = {step}

@srl.compiled
def update(total):
    return total {operator} STEP
"""
AGENT = """
import structrl as srl
import rule

class Summing(srl.DiscreteAgent):
    total: float

    def __init__(self, domain):
        super().__init__(domain)
        self.total = 0.0

    @srl.compiled
    def choose(self, state: int) -> int:
        return 0

    @srl.compiled
    def learn(self, state, action, reward, next_state, terminated, truncated, duration) -> None:
        self.total = rule.update(self.total) + {bonus}
"""
RUN = """
from numba.core import event
import structrl as srl

with event.install_recorder("numba:compile") as compiles:
    agent = srl.make_agent("agent.py:Summing", "lock")
    srl.train(agent, "lock", 10)
print(agent.total, len(compiles.buffer) > 0)
"""


def test_a_second_start_compiles_nothing_and_an_edit_is_never_missed(tmp_path):
    def run(step=1, operator="+", bonus=0):
        (tmp_path / "rule.py").write_text(RULE.format(step=step, operator=operator))
        (tmp_path / "agent.py").write_text(AGENT.format(bonus=bonus))
        environment = os.environ | {"STRUCTRL_CACHE": str(tmp_path / "cache")}
        command = [sys.executable, "-B", "-c", RUN]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).split()

    assert run() == ["10.0", "True"]
    assert run() == ["10.0", "False"]
    assert run(step=2) == ["20.0", "True"]
    assert run(operator="-") == ["-10.0", "True"]
    assert run(bonus=3) == ["40.0", "True"]


ENDLESS = """
import structrl as srl
taxi = srl.make_domain("taxi")
agent = srl.QLearning(taxi)
srl.train(agent, taxi, 10)
print(flush=True)
srl.train(agent, taxi, 10**15, keep_episodes=False)
"""


def test_ctrl_c_stops_the_compiled_loop():
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    script = f"import signal; signal.signal(signal.SIGINT, signal.default_int_handler){ENDLESS}"
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as process:
        try:
            process.stdout.readline()
            time.sleep(0.3)
            process.send_signal(signal.SIGINT)
            assert "KeyboardInterrupt" in process.communicate(timeout=60)[1]
        finally:
            process.kill()
