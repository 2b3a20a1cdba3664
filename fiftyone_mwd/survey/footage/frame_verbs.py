"""The verbs `pull_frames` and `make_playable`."""

from collections.abc import Sequence
from pathlib import Path

import fiftyone as fo

from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.progress import OnProgress, Progress, silent
from fiftyone_mwd.survey.footage.connection import is_connected, not_connected
from fiftyone_mwd.survey.footage.moments import Moment, moments_in
from fiftyone_mwd.survey.footage.preparing import prepare
from fiftyone_mwd.survey.footage.pulling import pulled_samples
from fiftyone_mwd.survey.footage.tiles import needs_proxy
from fiftyone_mwd.survey.store import queries as Q
from fiftyone_mwd.survey.store.datasets import Samples, as_collection
from fiftyone_mwd.survey.store.internals import root_dataset
from fiftyone_mwd.survey.store.opening import open_survey
from fiftyone_mwd.survey.store.records import Video
from fiftyone_mwd.survey.store.scores import DEFAULT_FIELD, ScoreFields
from fiftyone_mwd.survey.store.selection import narrowed
from fiftyone_mwd.survey.store.survey import Survey
from fiftyone_mwd.workers import tasks
from fiftyone_mwd.workers.pool import WorkerPool, usable_cores
from fiftyone_mwd.workers.worker import Ended


def pull_frames(
    samples: Samples,
    *,
    frame_numbers: Sequence[int] | None = None,
    seconds: Sequence[float] | None = None,
    above: float | None = None,
    field: str = DEFAULT_FIELD,
    progress: OnProgress = silent,
) -> fo.DatasetView:
    """Returns a view of the pulled frames: those named, those scored `above` a probability, or else the best.

    A frames view stands for its frames, a clips view for each clip's best, and videos for their best.
    """
    collection, fields = as_collection(samples), ScoreFields(field)
    survey, within = prepare(collection, progress)
    if root_dataset(collection).media_type != "video":
        raise MwdError("Frames are pulled from videos, and these are images")
    if above is None:
        moments = moments_in(survey, collection, fields, frame_numbers=frame_numbers, seconds=seconds)
    else:
        moments = [
            Moment(video_id, frame.seconds)
            for video_id in (within.videos if within else survey.videos.ids())
            for frame in survey.videos.scored_frames(video_id, fields)
            if frame.probability >= above
        ]
    ids = pulled_samples(survey, moments, progress, require_pictures=True).values()
    return survey.images.dataset.select(list(dict.fromkeys(map(str, ids))), ordered=True)


def make_playable(samples: Samples, *, progress: OnProgress = silent) -> list[Path]:
    """Returns the proxies of those videos that need one. The App calls this for a video when it is opened."""
    survey, within = open_survey(samples), narrowed(as_collection(samples))
    proxies = []
    for video in filter(needs_proxy, survey.videos.within(within, ~Q.FAILED)):
        proxies.append(survey.work.proxy(video.media_id))
        with survey.work.lock(f"proxies/{video.media_id}"):
            if not proxies[-1].exists():
                _write_proxy(survey, video, proxies[-1], progress)
    return proxies


def _write_proxy(survey: Survey, video: Video, proxy: Path, report: OnProgress) -> None:
    if not is_connected(survey, video):
        raise MwdError(not_connected(video))
    with WorkerPool(1) as pool:
        pool.submit(None, tasks.proxy, video.path, proxy, video.status == "partial", usable_cores())
        while pool.unfinished:
            match pool.receive(1):
                case (_, Ended(error=str(error))):
                    raise MwdError(f"Could not make a playable copy of {video.path.name}: {error}")
                case (_, float(seconds)):
                    report(Progress(f"Making {video.path.name} playable", seconds, video.duration, "s"))
