"""Wall time of whole commands, on a usual input and a larger one. Run it on an idle machine."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from timing import seconds, show

STRUCTRL = str(Path(sys.executable).with_name("structrl"))
COMMANDS = [
    ["--help"],
    ["list"],
    ["leaderboard"],
    ["leaderboard", "taxi(size=10)", "r-max", "maxq", "dshp", "occam-r-max", "--seeds", "20"],
    ["solve", "taxi"],
    ["solve", "taxi(size=10, rainy=True, fickle=True)"],
    ["train", "taxi", "r-max", "--steps", "10000", "--save", "small.agent"],
    ["train", "u-maze(size=512)", "q-learning", "--steps", "10000000", "--save", "large.agent"],
    ["explain", "small.agent"],
    ["explain", "large.agent"],
    ["compare", "taxi", "q-learning", "r-max"],
    ["compare", "Taxi-v4(is_rainy=True)", "q-learning", "sarsa-lambda", "r-max", "--steps=200000"],
]


def wall(command, directory, repeats, **environment):
    def run():
        options = {"cwd": directory, "env": os.environ | environment, "capture_output": True}
        subprocess.run(command, check=True, **options)

    return seconds(run, repeats, time.perf_counter)


def main():
    with tempfile.TemporaryDirectory() as directory:
        numpy = wall([sys.executable, "-c", "import numpy"], directory, 5)
        rows = [('python -c "import numpy"', numpy)]
        for arguments in COMMANDS:
            repeats = 5 if arguments in (["--help"], ["list"]) else 2
            rows.append((" ".join(arguments), wall([STRUCTRL, *arguments], directory, repeats)))
        cold = wall([STRUCTRL, "leaderboard"], directory, 1, STRUCTRL_CACHE=f"{directory}/cache")
        rows.append(("leaderboard, with nothing compiled yet", cold))
    show("Commands", ["structrl", "seconds"], rows)


if __name__ == "__main__":
    main()
