"""How a study scales over cores, what it spends outside its runs, and its memory.

It measures wall time, so run it on an idle machine with two cores or more.
"""

import subprocess
import sys
import tempfile
import time

from timing import show

import structrl as srl
from structrl.experiments.workers import stop_workers

RAINY = "Taxi-v4(is_rainy=True)"
AGENTS = ["q-learning", "sarsa-lambda", "r-max"]
PEAK = (
    "import resource, sys, structrl as srl;"
    "srl.compare('taxi', 'q-learning', seeds=1, steps=int(sys.argv[1]));"
    "print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)"
)


def timed(work):
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def command(*words):
    line = [sys.executable, "-m", "structrl", *map(str, words)]
    return timed(lambda: subprocess.run(line, check=True, capture_output=True).stdout)


def cores(steps=1_000_000):
    srl.compare(RAINY, AGENTS, seeds=1, steps=1000)
    seconds, data = [], []
    for jobs in (1, 2):
        stop_workers()  # so that the worker's start is paid for
        took, study = timed(lambda jobs=jobs: srl.compare(RAINY, AGENTS, steps=steps, jobs=jobs))
        seconds.append(took)
        data.append(study.to_data())
    rows = [["compare in Python", *seconds, seconds[0] / seconds[1], data[0] == data[1]]]
    words = "compare", RAINY, *AGENTS, "--steps", steps, "--json", "--jobs"
    (one, first), (two, second) = command(*words, 1), command(*words, 2)
    rows.append(["the whole command", one, two, one / two, first == second])
    columns = ["", "1 core (s)", "2 cores (s)", "ratio", "same results"]
    show(f"100 seeds of three agents on {RAINY}, {steps:,} steps each", columns, rows)


def overhead(runs=10_000):
    rows = []
    for steps, stored, jobs in ((1000, False, 1), (20_000, True, 1), (20_000, True, 2)):
        stop_workers()
        with tempfile.TemporaryDirectory() as directory:
            options = {"steps": steps, "jobs": jobs, "out": directory if stored else None}

            def study(options=options):
                made = srl.compare("taxi", "q-learning", seeds=runs, **options)
                return made, made.rows

            took, (made, _) = timed(study)
        inside = sum(run.seconds for run in made.results["q-learning"].values())
        outside = f"{1 - inside / (jobs * took):.0%}"
        kept = "every run, and the report" if stored else "nothing"
        rows.append([f"{steps:,}", kept, jobs, inside / runs * 1e3, took, outside])
    columns = ["steps", "written", "cores", "ms per run", "seconds", "outside the runs"]
    show(f"{runs:,} short runs of Q-learning on Taxi, with their statistics", columns, rows)


def memory():
    rows = []
    for steps in (10**5, 10**8):
        peak = int(subprocess.check_output([sys.executable, "-c", PEAK, str(steps)]))
        rows.append([f"{steps:,}", peak / (2**20 if sys.platform == "darwin" else 2**10)])
    show("One run of Q-learning on Taxi", ["steps", "peak memory (MB)"], rows)


if __name__ == "__main__":
    # Memory comes first, since a child process inherits its parent's peak.
    for name in sys.argv[1:] or ["memory", "cores", "overhead"]:
        globals()[name]()
