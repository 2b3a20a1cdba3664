"""Long jobs, as FiftyOne's delegated operations, with what those lack: cancelling, and noticing a dead worker."""

import os
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

import fiftyone as fo
from bson import ObjectId
from fiftyone.operators.delegated import DelegatedOperationService
from fiftyone.operators.executor import ExecutionContext, ExecutionResult
from filelock import FileLock, Timeout

from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.payloads import JobState
from fiftyone_mwd.progress import OnProgress, Progress
from fiftyone_mwd.survey.app.installing import PLUGIN_NAME
from fiftyone_mwd.survey.store.job_records import (
    JobRecord,
    delete_job,
    job_record,
    jobs_under_way,
    latest_jobs,
)

WORKERS_RUNNING = "MWD_JOB_WORKERS"
"""Set in the environment of an App whose workers we started."""
_CANCELLED = "Cancelled"
_REPORT_SECONDS = 0.5
_FINISHED_JOBS_SHOWN = 4
_WHAT_A_JOB_DOES = ("dataset_name", "params", "view", "filters", "extended", "selected", "current_sample")


class JobCancelled(Exception):
    pass


@dataclass(frozen=True)
class Job:
    id: str
    label: str
    state: JobState
    message: str
    fraction: float | None


def workers_are_running() -> bool:
    return bool(os.environ.get(WORKERS_RUNNING))


def running_lock(job_id: object, *, timeout: float = 0) -> FileLock:
    """Held for as long as a worker is at the job, and freed by the system if it dies."""
    return FileLock(Path(fo.config.default_dataset_dir, "mwd", "jobs", f"{job_id}.lock"), timeout=timeout)


def queue_job(operator_uri: str, label: str, request: Mapping[str, Any]) -> None:
    """Unless the same job is under way, as after a double click."""
    context = {"request_params": {**request, "delegated": True}}
    with running_lock("queueing", timeout=-1):
        for record in jobs_under_way(operator_uri):
            is_the_same = all(record.request.get(part) == request.get(part) for part in _WHAT_A_JOB_DOES)
            if is_the_same and _job(record).state != "interrupted":
                return
        DelegatedOperationService().queue_operation(operator_uri, label=label, context=context)


def job_progress(ctx: ExecutionContext) -> OnProgress:
    """Stores the running job's progress, and stops the job once it is cancelled."""
    last_report = 0.0

    def report(progress: Progress) -> None:
        nonlocal last_report
        if time.monotonic() - last_report >= _REPORT_SECONDS or progress.total is None:
            last_report = time.monotonic()
            if not (record := job_record(ctx.request_params["run_doc"])) or record.state != "running":
                raise JobCancelled
            ctx.set_progress(progress.fraction, progress.label)

    return report


def jobs_on(datasets: list[fo.Dataset]) -> list[Job]:
    """Those under way and the last few others, the latest first."""
    records = enumerate(latest_jobs(datasets, PLUGIN_NAME, 100))
    return [_job(record) for index, record in records if index < _FINISHED_JOBS_SHOWN or record.is_under_way]


def cancel_job(job_id: str) -> None:
    for state in ("queued", "running"):
        DelegatedOperationService().set_failed(
            ObjectId(job_id), ExecutionResult(error=_CANCELLED), required_state=state
        )


def resume_job(job_id: str) -> None:
    """Queues the job again. Our verbs pick up where they stopped."""
    record = job_record(job_id)
    if record is None or _job(record).state not in ("failed", "cancelled", "interrupted"):
        raise MwdError("That job is under way or done already")
    if not workers_are_running():
        raise MwdError("No workers are running. Start the App with `mwd app`.")
    if delete_job(job_id):  # or another tab has resumed it
        queue_job(record.operator, record.label, record.request)


def _job(record: JobRecord) -> Job:
    state, message = record.state, record.progress_label
    if state == "completed":
        state, message = "done", record.message
    elif state == "failed" and record.error == _CANCELLED:
        state = "stopping" if _has_worker(record.id) else "cancelled"
    elif state == "failed":
        message = _reason(record.error)
    elif state == "running" and not _has_worker(record.id):
        if (latest := job_record(record.id)) and latest.state != "running":  # it has finished meanwhile
            return _job(latest)
        state, message = "interrupted", "Its worker stopped."
    return Job(record.id, record.label, cast(JobState, state), message, record.fraction)


def _has_worker(job_id: str) -> bool:
    try:
        with running_lock(job_id):
            return False
    except Timeout:
        return True


def _reason(traceback: str) -> str:
    _, ours, message = traceback.rpartition(f"{MwdError.__module__}.{MwdError.__name__}: ")
    return (message if ours else traceback.strip().rpartition("\n")[2]).strip()
