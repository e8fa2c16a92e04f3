"""Whole processes: killed, interrupted, and spread over a cluster."""

import contextlib
import json
import os
import pty
import signal
import subprocess
import sys

import psutil
import pytest
from study_problems import answer, logged, start, until, write_problem

import structrl as srl

STUDY = ["compare", "walk.py:Walk", "walk.py:Logged", "--steps", 200, "--seeds", 12, "--json"]


def expected(directory):
    with contextlib.chdir(directory):
        rows = srl.compare("walk.py:Walk", "walk.py:Logged", steps=200, seeds=12, jobs=1).to_data()
    (directory / "runs.log").unlink()
    return json.loads(json.dumps(rows))


def has_begun(directory, *seeds):
    return lambda: set(seeds) <= dict(logged(directory)).keys()


def stored(directory):
    return set(srl.load_study(directory / "out").results["walk.py:Logged"])


def gone(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return psutil.Process(process).status() == psutil.STATUS_ZOMBIE
    return True


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL], ids=["Ctrl-C", "kill -9"])
def test_the_same_command_does_only_what_is_missing(tmp_path, stop):
    write_problem(tmp_path)
    whole, holds = expected(tmp_path), [tmp_path / f"wait-{seed}" for seed in range(3, 12)]
    for hold in holds:
        hold.touch()
    command = [*STUDY, "--jobs", 2, "--out", "out"]
    with start(tmp_path, *command, env=os.environ | {"PYTHONHASHSEED": "1"}) as first:
        try:
            # Which process gets which seeds depends on their speed. Wait until both are held.
            until(lambda: sum(seed >= 3 for seed, _ in logged(tmp_path)) == 2)
            until(lambda: stored(tmp_path))
            first.send_signal(stop)
            assert "Traceback" not in first.communicate(timeout=60)[1]
        finally:
            first.kill()
    assert first.returncode == (130 if stop == signal.SIGINT else -stop)
    processes = {process for _, process in logged(tmp_path)}
    assert len(processes) == 2
    until(lambda: all(map(gone, processes)))
    missing = sorted(set(range(12)) - stored(tmp_path))
    for path in (*holds, tmp_path / "runs.log"):
        path.unlink()
    assert answer(start(tmp_path, *command, env=os.environ | {"PYTHONHASHSEED": "2"})) == whole
    assert sorted(seed for seed, _ in logged(tmp_path)) == missing


def test_a_terminal_shows_progress_and_a_failed_run_sets_the_status(tmp_path):
    write_problem(tmp_path)
    (tmp_path / "fail-2").touch()
    screen, terminal = pty.openpty()
    environment = os.environ | {"TERM": "xterm"}
    process = start(tmp_path, *STUDY, "--jobs", 1, stderr=terminal, env=environment)
    os.close(terminal)
    shown = b""
    with contextlib.suppress(OSError), os.fdopen(screen, "rb", 0) as reader:
        while part := reader.read(4096):
            shown += part
    assert [failure["seed"] for failure in answer(process, 1)["failures"]] == [2]
    assert b"Preparing" in shown
    assert b"12/12" in shown


@pytest.fixture
def scheduler(tmp_path_factory):
    """A scheduler and two workers, in a directory that lacks the user's file."""
    home = tmp_path_factory.mktemp("cluster")
    shared = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    shared += ["--scheduler-file", "scheduler.json"]
    worker = ["worker", "--nthreads", "1", "--no-nanny", "--local-directory", "."]
    with contextlib.ExitStack() as stack:
        for role in (["scheduler", "--port", "0"], worker, worker):
            command = [sys.executable, "-m", "dask", *role, *shared]
            quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
            stack.callback(stack.enter_context(subprocess.Popen(command, cwd=home, **quiet)).kill)
        file = home / "scheduler.json"
        until(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
        address = json.loads(file.read_text())["address"]
        assert address.startswith("tcp://127.0.0.1:")
        from distributed import Client

        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
            processes = set(client.run(os.getpid).values())
        yield address, processes


def test_a_cluster_gives_the_local_results_also_when_a_worker_is_killed(tmp_path, scheduler):
    address, workers = scheduler
    write_problem(tmp_path)
    whole = expected(tmp_path)
    with contextlib.chdir(tmp_path):
        options = {"steps": 200, "seeds": 12}
        agents = ["walk.py:Logged", "q-learning"]
        remote = srl.compare("walk.py:Walk", agents, **options, scheduler=address)
        assert {process for _, process in logged(tmp_path)} == workers
        assert remote.frame().equals(srl.compare("walk.py:Walk", agents, **options, jobs=1).frame())
    (tmp_path / "runs.log").unlink()
    (tmp_path / "wait-6").touch()
    with start(tmp_path, *STUDY, "--scheduler", address) as study:
        try:
            until(has_begun(tmp_path, 6))
            victim = dict(logged(tmp_path))[6]
            assert victim in workers
            os.kill(victim, signal.SIGKILL)
            (tmp_path / "wait-6").unlink()
            assert answer(study) == whole
        finally:
            study.kill()
    assert {process for seed, process in logged(tmp_path) if seed == 6} == workers
