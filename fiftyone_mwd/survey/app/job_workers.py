"""The processes that run long jobs. Scoring has a lane of its own, so that a season holds up nothing else."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psutil
from fiftyone.operators.delegated import DelegatedOperationService
from filelock import Timeout

from fiftyone_mwd.survey.app.installing import PLUGIN_NAME
from fiftyone_mwd.survey.app.jobs import WORKERS_RUNNING, running_lock

_LANES = ("scoring", "other")
_SCORING = {f"{PLUGIN_NAME}/{name}" for name in ("add_folder", "score_footage", "apply_threshold")}
_POLL_SECONDS = 0.5


@contextmanager
def job_workers() -> Iterator[None]:
    """Keeps a worker alive in each lane. An App server started inside this block hands them its long jobs."""
    workers, stopping = {lane: _start(lane) for lane in _LANES}, threading.Event()

    def replace_the_dead() -> None:
        while not stopping.wait(2):
            for lane, worker in workers.items():
                if worker.poll() is not None:
                    workers[lane] = _start(lane)

    keeper = threading.Thread(target=replace_the_dead, daemon=True)
    keeper.start()
    os.environ[WORKERS_RUNNING] = "1"
    try:
        yield
    finally:
        del os.environ[WORKERS_RUNNING]
        stopping.set()
        keeper.join()
        for worker in workers.values():
            with worker:
                worker.kill()


def _start(lane: str) -> subprocess.Popen[bytes]:
    return subprocess.Popen([sys.executable, "-P", "-m", __name__, lane], stdin=subprocess.PIPE)


def _serve(lane: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides when to stop
    threading.Thread(target=_leave_with_parent, daemon=True).start()
    lower_priority(lane)
    service = DelegatedOperationService()
    while True:
        for job in sorted(service.get_queued_operations(), key=lambda queued: queued.id):
            is_in_this_lane = (job.operator in _SCORING) == (lane == "scoring")
            if is_in_this_lane and job.operator.startswith(f"{PLUGIN_NAME}/"):
                with suppress(Timeout), running_lock(job.id, timeout=1):
                    service.execute_operation(job)
        time.sleep(_POLL_SECONDS)


def lower_priority(lane: str) -> None:
    """Never raises it, which only an administrator may."""
    if os.name == "nt":
        psutil.Process().nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)
    else:
        os.nice(max(0, (10 if lane == "scoring" else 5) - os.nice(0)))


def _leave_with_parent() -> None:
    os.read(0, 1)
    os._exit(0)


if __name__ == "__main__":
    _serve(sys.argv[1])
