import os

import pytest

from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.workers.pool import WorkerPool, run_apart


def test_a_task_that_fails_or_crashes_costs_only_itself():
    tasks = {"raises": (int, ("x",)), "crashes": (os._exit, (1,)), "yields": (iter, ([1, 2],))}
    with WorkerPool(1) as pool:
        results = {key: (values, ended.error) for key, values, ended in pool.results(tasks.items())}
    assert results["raises"][1].startswith("ValueError")
    assert (results["crashes"], results["yields"]) == (([], "the decoder crashed"), ([1, 2], None))


def test_a_task_run_apart_has_a_process_of_its_own_and_its_crash_is_named():
    (process,) = run_apart(os.getpid)
    assert process != os.getpid()
    with pytest.raises(MwdError, match="a worker process crashed"):
        run_apart(os._exit, 1)
