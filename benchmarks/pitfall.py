"""What seeing objects costs beside the emulator, and how far Occam R-max gets when it learns on.

Usage: python benchmarks/pitfall.py [SEEDS] [FURTHER_ACTIONS]
"""

import sys
import time

from timing import seconds, show

import structrl as srl
from structrl.domains.atari.console import Console
from structrl.experiments.reproductions.pitfall import MAIN
from structrl.experiments.reproductions.pitfall_runs import learn

JUMPS, FRAMES = 100, 40


def speed():
    console = Console(srl.make_domain("pitfall"))
    console.begin()
    idle = console.buttons["NOOP"]
    bare = seconds(lambda: [console.ale.act(idle) for _ in range(JUMPS * FRAMES)]) / JUMPS
    seen = seconds(lambda: [console.play("jump_up") for _ in range(JUMPS)]) / JUMPS
    rows = [["ale-py alone", 1000 * bare, 1.0], ["with objects", 1000 * seen, seen / bare]]
    show(f"A jump of {FRAMES} frames", ["", "ms", "ratio"], rows)


def onward(seeds=3, actions=50):
    rows = []
    for seed in range(seeds):
        start = time.process_time()
        run = learn(*MAIN, seed, actions)
        rows.append([seed, run.learned, run.further, time.process_time() - start])
    columns = ["seed", "actions for the first screen", "further screens", "seconds"]
    show(f"Learning on for {actions} actions", columns, rows)


if __name__ == "__main__":
    speed()
    onward(*map(int, sys.argv[1:]))
