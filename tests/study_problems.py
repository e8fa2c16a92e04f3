"""A user's file for the tests of studies, and a way to run the command line on it."""

import json
import subprocess
import sys
import time
from pathlib import Path

SOURCE = '''
import os
import random
import time
from pathlib import Path

import structrl as srl

PAY = 1.0


class Walk(srl.Domain):
    actions = ("left", "right")
    max_steps = 20

    def starts(self):
        return {"a"}

    def outcomes(self, state, action):
        after = {"a": "b", "b": "c", "c": "c"}[state] if action == "right" else "a"
        yield srl.Outcome(0.8, after, PAY * (state == "c"), state == "c")
        yield srl.Outcome(0.2, state, -0.1)


class Logged:
    """Notes each run in a file of its directory. Files there make it wait, fail or die."""

    def __init__(self, domain, seed=0, bias=0.5):
        self.seed, self.bias, self.begun = seed, bias, False
        self.rng = random.Random(seed)

    def act(self, state):
        if not self.begun:
            self.begun = True
            self.begin()
        return "right" if self.rng.random() < self.bias else "left"

    def begin(self):
        here = Path(HERE)
        with (here / "runs.log").open("a") as log:
            log.write(f"{self.seed} {os.getpid()}\\n")
        print("chatter")
        while (here / f"wait-{self.seed}").exists():
            time.sleep(0.01)
        if (here / f"fail-{self.seed}").exists():
            raise KeyError("broken on purpose")

    def observe(self, *step):
        pass
'''


def write_problem(directory):
    path = Path(directory, "walk.py")
    path.write_text(f"HERE = {str(directory)!r}\n{SOURCE}")
    return path


def logged(directory):
    """The (seed, process) of each run that has begun."""
    path = Path(directory, "runs.log")
    lines = path.read_text().splitlines() if path.exists() else []
    return [tuple(map(int, line.split())) for line in lines]


def until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)


def start(directory, *words, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    command = [sys.executable, "-m", "structrl", *map(str, words)]
    return subprocess.Popen(command, cwd=directory, **(pipes | options))


def answer(process, status=0):
    """The JSON that the command prints."""
    output, errors = process.communicate(timeout=240)
    assert process.returncode == status, errors
    return json.loads(output)
