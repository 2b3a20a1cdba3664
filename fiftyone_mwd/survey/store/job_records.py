"""FiftyOne's delegated operations, read without loading their datasets and operators."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import fiftyone as fo
from bson import ObjectId

from fiftyone_mwd.survey.store.columns import Document
from fiftyone_mwd.survey.store.internals import dataset_id

_UNDER_WAY = ("queued", "running")


@dataclass(frozen=True)
class JobRecord:
    id: str
    operator: str
    label: str
    state: str
    request: Mapping[str, Any]
    progress_label: str
    fraction: float | None
    message: str
    error: str

    @property
    def is_under_way(self) -> bool:
        return self.state in _UNDER_WAY


def job_record(job_id: str | ObjectId) -> JobRecord | None:
    return next(_find({"_id": ObjectId(job_id)}), None)


def jobs_under_way(operator: str) -> Iterator[JobRecord]:
    return _find({"operator": operator, "run_state": {"$in": _UNDER_WAY}})


def latest_jobs(datasets: Iterable[fo.Dataset], plugin: str, count: int) -> Iterator[JobRecord]:
    ours = {"dataset_id": {"$in": list(map(dataset_id, datasets))}, "operator": {"$regex": f"^{plugin}/"}}
    return _find(ours, sort=[("_id", -1)], limit=count)


def delete_job(job_id: str) -> bool:
    """Whether it was still there."""
    return bool(fo.core.odm.get_db_conn().delegated_ops.delete_one({"_id": ObjectId(job_id)}).deleted_count)


def _find(where: Document, **options: Any) -> Iterator[JobRecord]:
    for job in fo.core.odm.get_db_conn().delegated_ops.find(where, **options):
        status, result = job.get("status") or {}, job.get("result") or {}
        yield JobRecord(
            str(job["_id"]),
            *(job["operator"], job["label"], job["run_state"], job["context"]["request_params"]),
            *(status.get("label") or "", status.get("progress")),
            *((result.get("result") or {}).get("message", ""), result.get("error") or ""),
        )
