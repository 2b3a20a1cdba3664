"""The `make_playable` verb: proxies for videos that browsers cannot play."""

from pathlib import Path

from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.progress import OnProgress, Progress, silent
from fiftyone_mwd.survey import fields as F
from fiftyone_mwd.survey.describing import needs_proxy
from fiftyone_mwd.survey.frames import VIDEO_FACTS
from fiftyone_mwd.survey.pulling import not_connected
from fiftyone_mwd.survey.selection import select
from fiftyone_mwd.survey.survey import Samples, Survey, as_collection
from fiftyone_mwd.survey.table import Document
from fiftyone_mwd.workers import tasks
from fiftyone_mwd.workers.pool import WorkerPool, usable_cores
from fiftyone_mwd.workers.worker import Ended


def make_playable(samples: Samples, *, progress: OnProgress = silent) -> list[Path]:
    """Returns the proxies of those videos that need one. The App calls this for a video when it is opened."""
    collection = as_collection(samples)
    survey = Survey.of(collection)
    if survey.videos is None:
        return []
    videos = survey.videos.with_ids(select(survey, collection).videos, *VIDEO_FACTS)
    proxies = []
    for video in videos:
        if needs_proxy(video) and video.get(F.STATUS) != "failed":
            proxy = survey.work.proxy(video[F.MEDIA_ID])
            with survey.work.briefly(f"proxies/{video[F.MEDIA_ID]}"):
                if not proxy.exists():
                    _write(survey, video, proxy, progress)
            proxies.append(proxy)
    return proxies


def _write(survey: Survey, video: Document, proxy: Path, report: OnProgress) -> None:
    path = Path(video["filepath"])
    if not survey.work.media_ids.holds(path, video[F.MEDIA_ID]):
        raise MwdError(not_connected(path))
    with WorkerPool(1) as pool:
        pool.submit(None, tasks.proxy, path, proxy, video.get(F.STATUS) == "partial", usable_cores())
        while pool.unfinished:
            match pool.receive(1):
                case (_, Ended(error=str(error))):
                    raise MwdError(f"Could not make a playable copy of {path.name}: {error}")
                case (_, float(seconds)):
                    report(
                        Progress(f"Making {path.name} playable", seconds, video["metadata"]["duration"], "s")
                    )
