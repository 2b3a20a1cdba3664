"""Getting at the true picture of a sample in the images dataset, also when its card is not connected."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from bson import ObjectId

from fiftyone_mwd.progress import OnProgress, silent
from fiftyone_mwd.survey.footage.connection import connected
from fiftyone_mwd.survey.footage.pulling import save_pictures
from fiftyone_mwd.survey.store import queries as Q
from fiftyone_mwd.survey.store.records import Image
from fiftyone_mwd.survey.store.survey import Survey
from fiftyone_mwd.work_folder import WorkFolder
from fiftyone_mwd.workers import tasks
from fiftyone_mwd.workers.pool import run_all
from fiftyone_mwd.workers.worker import outcome_of

_FEW = 12
"""So many are copied sooner than a worker starts."""


def picture_paths(
    survey: Survey, images: Sequence[Image], report: OnProgress = silent
) -> dict[ObjectId, Path]:
    """The original if it is still at its path, else our copy of it. Samples with neither are left out."""
    restore_frame_pictures(survey, images, report)
    return existing_pictures(survey, images, survey.work)


def existing_pictures(survey: Survey, images: Sequence[Image], work: WorkFolder) -> dict[ObjectId, Path]:
    """As `picture_paths`, but pulls nothing. `work` holds the copies, and may be another survey's."""
    readable = [image for image in images if image.media_id and image.status != "failed"]
    stills = [image for image in readable if image.is_original]
    away = set(stills).difference(connected(survey, stills))
    paths = {i.id: work.kept_still(i.media_id) if i in away else i.path for i in readable}
    return {sample_id: path for sample_id, path in paths.items() if path.exists()}


def restore_frame_pictures(survey: Survey, images: Iterable[Image], report: OnProgress = silent) -> None:
    """Pulls the pictures of frames that were marked while their video was not connected."""
    times = defaultdict(list)
    for image in images:
        if image.origin == "frame" and not image.path.exists():
            times[image.source].append(image.seconds)
    videos = survey.videos.by_media_id(times).values()
    save_pictures(survey, [(video, times[video.media_id]) for video in videos], report)


def keep_pictures(survey: Survey, ids: Iterable[str | ObjectId], report: OnProgress = silent) -> None:
    """Small copies of stills that people have worked on, to teach and match with once their card is gone."""
    kept = survey.work.kept_still
    stills = [still for still in survey.images.with_ids(ids, Q.STILLS) if not kept(still.media_id).exists()]
    paths = picture_paths(survey, stills, report)
    work = {s.media_id: (tasks.shrink, (paths[s.id], kept(s.media_id))) for s in stills if s.id in paths}
    if len(work) > _FEW:
        list(run_all(list(work.items()), report, "Keeping copies of reviewed stills"))
        return
    for task in work.values():
        *_, ended = outcome_of(*task)
        ended.raise_if_disk_is_full()
