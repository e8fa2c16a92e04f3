import functools
import os
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from study_problems import until

import structrl as srl
from structrl.experiments.backlog import Backlog
from structrl.experiments.parcels import Failure
from structrl.experiments.runner import run_jobs, stream_jobs


def shared(directory, parent, then, job):
    """The calling process holds on to its first job until a worker has begun job 3."""
    if os.getpid() == parent:
        until((directory / "3").exists)
    else:
        (directory / str(job)).touch()
    return then(job)


def test_the_caller_and_a_worker_share_the_jobs_and_the_order_is_kept(tmp_path):
    ballast = bytes(300_000)  # too large to go with every chunk
    work = functools.partial(shared, tmp_path, os.getpid(), lambda j: (j + ballast[0], os.getpid()))
    jobs, processes = zip(*run_jobs(work, range(50), 2), strict=True)
    assert jobs == tuple(range(50))
    assert len(set(processes)) == 2


def test_a_workers_error_arrives_as_itself(tmp_path):
    def refuse(job):
        if job == 3:
            raise srl.UnsuitableError("not this one")

    with pytest.raises(srl.UnsuitableError, match="not this one"):
        run_jobs(functools.partial(shared, tmp_path, os.getpid(), refuse), range(9), 2)


def test_a_job_that_kills_its_worker_loses_no_other(tmp_path):
    work = functools.partial(shared, tmp_path, os.getpid(), lambda j: os._exit(7) if j == 3 else j)
    results = {}
    stream_jobs(work, range(12), results.__setitem__, ["one"] * 12, 2)
    failure = results.pop(3)
    assert isinstance(failure, Failure)
    assert "died with code 7" in failure.message
    assert results == {job: job for job in range(12) if job != 3}


def test_work_that_cannot_be_sent_runs_here_but_not_on_an_executor():
    work = functools.partial(lambda lock, job: job, threading.Lock())
    with pytest.warns(UserWarning, match="cannot be sent"):
        assert run_jobs(work, range(3), 2) == [0, 1, 2]
    with ThreadPoolExecutor(1) as pool, pytest.raises(srl.StructRLError, match="cannot be sent"):
        stream_jobs(work, range(3), print, "aaa", executor=pool)


def test_each_thread_of_an_executor_gets_a_large_parcel_of_its_own(tmp_path):
    def work(own, job):
        (tmp_path / str(job)).touch()
        until((tmp_path / str(1 - job)).exists)
        return id(own)

    results, large = {}, functools.partial(work, bytearray(300_000))
    with ThreadPoolExecutor(2) as pool:
        stream_jobs(large, range(2), results.__setitem__, "aa", executor=pool)
    assert len(set(results.values())) == 2
    assert all(isinstance(result, int) for result in results.values())


def test_batches_nest():
    assert run_jobs(lambda n: sum(run_jobs(abs, range(n), 2)), [3, 4], 1) == [3, 6]


def test_lanes_begin_different_agents_and_only_short_jobs_queue():
    backlog = Backlog("a" * 400 + "b" * 400, lambda *_: None)
    assert (backlog.take(0), backlog.take(1)) == ([0], [400])
    backlog.finish([0], [None], 0.005)
    backlog.finish([400], [None], 60.0)
    assert backlog.take(0, behind=True) == list(range(1, 11))
    assert backlog.take(1, behind=True) == []
