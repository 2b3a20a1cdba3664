"""Getting at the true picture of a sample in the images dataset, also when its card is not connected."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from bson import ObjectId

from fiftyone_mwd.progress import OnProgress, counted, silent
from fiftyone_mwd.survey import fields as F
from fiftyone_mwd.survey.pulling import restore_frame_pictures
from fiftyone_mwd.survey.survey import Survey
from fiftyone_mwd.survey.table import Document
from fiftyone_mwd.workers import tasks
from fiftyone_mwd.workers.pool import WorkerPool, usable_cores
from fiftyone_mwd.workers.worker import outcome_of

PICTURE_FACTS = ("filepath", F.MEDIA_ID, F.ORIGIN, F.SOURCE, F.SECONDS, F.STATUS)
_FEW = 12
"""So many are copied sooner than a worker starts."""


def picture_paths(
    survey: Survey, samples: Sequence[Document], report: OnProgress = silent
) -> dict[ObjectId, Path]:
    """The original if it is still at its path, else our copy of it. Samples with neither are left out."""
    restore_frame_pictures(survey, samples, report)
    readable = [sample for sample in samples if sample.get(F.MEDIA_ID) and sample.get(F.STATUS) != "failed"]
    stills = [sample for sample in readable if sample[F.ORIGIN] == "still"]
    contents = survey.work.media_ids.of([Path(sample["filepath"]) for sample in stills])
    away = {s["_id"] for s, content in zip(stills, contents, strict=True) if content != s[F.MEDIA_ID]}
    paths = {
        s["_id"]: survey.work.kept_still(s[F.MEDIA_ID]) if s["_id"] in away else Path(s["filepath"])
        for s in readable
    }
    return {sample_id: path for sample_id, path in paths.items() if path.exists()}


def keep_pictures(survey: Survey, ids: Iterable[str | ObjectId], report: OnProgress = silent) -> None:
    """Small copies of stills that people have worked on, to teach and match with once their card is gone."""
    stills = [
        sample
        for sample in survey.images.with_ids(ids, *PICTURE_FACTS)
        if sample.get(F.ORIGIN) == "still" and not survey.work.kept_still(sample[F.MEDIA_ID]).exists()
    ]
    paths = picture_paths(survey, stills, report)
    copies = {survey.work.kept_still(s[F.MEDIA_ID]): paths[s["_id"]] for s in stills if s["_id"] in paths}
    if len(copies) <= _FEW:
        for copy, path in copies.items():
            *_, ended = outcome_of(tasks.shrink, (path, copy))
            ended.raise_if_disk_is_full()
        return
    work = [(copy, (tasks.shrink, (path, copy))) for copy, path in copies.items()]
    with WorkerPool(usable_cores()) as pool:
        for _, _, ended in counted(
            pool.results(work), report, "Keeping copies of reviewed stills", total=len(work)
        ):
            ended.raise_if_disk_is_full()
