"""Reading a million rows, beside what pandas and the csv module take only to split the file."""

import csv
import sys
import tempfile
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from timing import seconds, show

import structrl as srl

ROWS = int(float(sys.argv[1])) if len(sys.argv) > 1 else 1_000_000


def log(rows, rng):
    path = np.char.add("s", rng.integers(10_000, size=rows + 1).astype(str))
    actions = rng.choice(["north", "south", "east", "west"], rows)
    rewards = rng.normal(size=rows).round(6)
    return pd.DataFrame(
        {"state": path[:-1], "action": actions, "reward": rewards, "next_state": path[1:]}
    )


def model(rows, rng):
    pairs = np.arange(rows) // 5
    return pd.DataFrame(
        {
            "state": pairs // 4,
            "action": pairs % 4,
            "next_state": rng.integers(rows // 20, size=rows),
            "probability": 0.2,
            "reward": rng.integers(100, size=rows),
        }
    )


def split(path, separator):
    with path.open(newline="") as file:
        return sum(1 for _ in csv.DictReader(file, delimiter=separator))


def peak_megabytes(work):
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def main(directory):
    rng, path, table = np.random.default_rng(0), directory / "rows.csv", []
    srl.make_domain(model(100, rng))
    cases = [
        ("model", model, ",", "."),
        ("log", log, ",", "."),
        ("log with ; and 1,5", log, ";", ","),
    ]
    for name, make, separator, decimal in cases:
        make(ROWS, rng).to_csv(path, sep=separator, decimal=decimal, index=False)
        ours = seconds(partial(srl.make_domain, path), 1)
        parse = seconds(partial(pd.read_csv, path, sep=separator, decimal=decimal), 1)
        plain = seconds(partial(split, path, separator), 1)
        table.append(
            [name, path.stat().st_size / 1e6, ours, parse, ours / parse, plain, ours / plain]
        )
    columns = ["file", "MB", "make_domain s", "read_csv s", "ratio", "DictReader s", "ratio"]
    show(f"{ROWS:,} rows to a checked table", columns, table)

    read = srl.make_domain(path)
    learn = partial(srl.learn_from_log, srl.make_agent("q-learning", read), read)
    show("Learning from the log", ["agent", "rows/s"], [["q-learning", ROWS / seconds(learn)]])

    table = []
    for rows in (ROWS // 20, ROWS // 5):
        log(rows, rng).to_csv(path, index=False)
        peak = peak_megabytes(partial(srl.make_domain, path))
        table.append([f"{rows:,}", path.stat().st_size / 1e6, peak])
    show("Memory", ["rows", "file MB", "peak MB"], table)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        main(Path(directory))
