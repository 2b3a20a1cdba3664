"""Long jobs, as FiftyOne's delegated operations, with what those lack: cancelling, and noticing a dead worker."""

import os
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import fiftyone as fo
from bson import ObjectId
from fiftyone.operators.delegated import DelegatedOperationService
from fiftyone.operators.executor import ExecutionContext, ExecutionResult
from filelock import FileLock, Timeout

from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.progress import OnProgress, Progress
from fiftyone_mwd.survey.installing import PLUGIN_NAME
from fiftyone_mwd.survey.table import dataset_id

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
    state: str
    """queued, running, stopping, done, failed, cancelled or interrupted."""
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
        for record in _operations().find(
            {"operator": operator_uri, "run_state": {"$in": ["queued", "running"]}}
        ):
            earlier = record["context"]["request_params"]
            if (
                all(earlier.get(part) == request.get(part) for part in _WHAT_A_JOB_DOES)
                and _job(record).state != "interrupted"
            ):
                return
        DelegatedOperationService().queue_operation(operator_uri, label=label, context=context)


def job_progress(ctx: ExecutionContext) -> OnProgress:
    """Stores the running job's progress, and stops the job once it is cancelled."""
    last_report = 0.0

    def report(progress: Progress) -> None:
        nonlocal last_report
        if time.monotonic() - last_report >= _REPORT_SECONDS or progress.total is None:
            last_report = time.monotonic()
            if not _operations().find_one(
                {"_id": ctx.request_params["run_doc"], "run_state": "running"}, ["_id"]
            ):
                raise JobCancelled
            ctx.set_progress(progress.fraction, progress.label)

    return report


def jobs_on(datasets: list[fo.Dataset]) -> list[Job]:
    """Those under way and the last few others, the latest first."""
    ours = {
        "dataset_id": {"$in": list(map(dataset_id, datasets))},
        "operator": {"$regex": f"^{PLUGIN_NAME}/"},
    }
    records = list(
        _operations().find(ours, ["label", "run_state", "status", "result"]).sort("_id", -1).limit(100)
    )
    return [
        _job(r)
        for index, r in enumerate(records)
        if index < _FINISHED_JOBS_SHOWN or r["run_state"] in ("queued", "running")
    ]


def cancel_job(job_id: str) -> None:
    for state in ("queued", "running"):
        DelegatedOperationService().set_failed(
            ObjectId(job_id), ExecutionResult(error=_CANCELLED), required_state=state
        )


def resume_job(job_id: str) -> None:
    """Queues the job again. Our verbs pick up where they stopped."""
    record = _operations().find_one({"_id": ObjectId(job_id)})
    if record is None or _job(record).state not in ("failed", "cancelled", "interrupted"):
        raise MwdError("That job is under way or done already")
    if not workers_are_running():
        raise MwdError("No workers are running. Start the App with `mwd app`.")
    if _operations().delete_one({"_id": record["_id"]}).deleted_count:  # or another tab has resumed it
        queue_job(record["operator"], record["label"], record["context"]["request_params"])


def _operations() -> Any:
    return fo.core.odm.get_db_conn().delegated_ops


def _job(record: Mapping[str, Any]) -> Job:
    status, result = record.get("status") or {}, record.get("result") or {}
    state, message = record["run_state"], status.get("label") or ""
    if state == "completed":
        state, message = "done", (result.get("result") or {}).get("message", "")
    elif state == "failed" and result.get("error") == _CANCELLED:
        state = "stopping" if _has_worker(record["_id"]) else "cancelled"
    elif state == "failed":
        message = _reason(result.get("error") or "")
    elif state == "running" and not _has_worker(record["_id"]):
        # It may have finished since the record was read.
        latest = _operations().find_one({"_id": record["_id"]})
        if latest and latest["run_state"] != "running":
            return _job(latest)
        state, message = "interrupted", "Its worker stopped."
    return Job(str(record["_id"]), record["label"], state, message, status.get("progress"))


def _has_worker(job_id: ObjectId) -> bool:
    try:
        with running_lock(job_id):
            return False
    except Timeout:
        return True


def _reason(traceback: str) -> str:
    _, ours, message = traceback.rpartition(f"{MwdError.__module__}.{MwdError.__name__}: ")
    return (message if ours else traceback.strip().rpartition("\n")[2]).strip()
