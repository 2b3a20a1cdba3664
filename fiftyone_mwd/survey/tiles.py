"""Making again the pictures that the grid shows, where they have been deleted from the work folder."""

from pathlib import Path

from fiftyone_mwd.progress import OnProgress, counted
from fiftyone_mwd.survey import describing, frames
from fiftyone_mwd.survey import fields as F
from fiftyone_mwd.survey.pictures import PICTURE_FACTS
from fiftyone_mwd.survey.pulling import restore_frame_pictures
from fiftyone_mwd.survey.selection import Selection
from fiftyone_mwd.survey.survey import Survey
from fiftyone_mwd.survey.table import Document, heatmap_array
from fiftyone_mwd.workers import tasks
from fiftyone_mwd.workers.pool import Task, WorkerPool, usable_cores


def restore_pictures(survey: Survey, chosen: Selection, report: OnProgress) -> None:
    """As far as their originals are connected."""
    restore_frame_pictures(survey, survey.images.find({F.ORIGIN: "frame"}, *PICTURE_FACTS), report)
    jobs: list[Task | None] = []
    for table, ids in ((survey.videos, chosen.videos), (survey.images, chosen.images)):
        for sample in table.with_ids(ids, *frames.VIDEO_FACTS, F.SHOWN) if table else ():
            tile = sample.get(F.THUMBNAIL if table is survey.videos else F.SHOWN)
            if not table or not tile or Path(tile).exists():
                continue
            kind, path = describing.kind_in(table), Path(sample["filepath"])
            if Path(tile).parent.name == "notices":
                describing.draw_notices(survey, kind, sample)
            elif kind == "video":
                jobs.append(_thumbnail(survey, sample, Path(tile)))
            elif survey.work.media_ids.holds(path, sample[F.MEDIA_ID]):
                jobs.append((tasks.probe, (path, kind, Path(tile))))
    if work := list(enumerate(filter(None, jobs))):
        with WorkerPool(usable_cores()) as pool:
            for _, _, ended in counted(pool.results(work), report, "Making thumbnails", total=len(work)):
                ended.raise_if_disk_is_full()


def _thumbnail(survey: Survey, video: Document, target: Path) -> Task | None:
    assert survey.videos
    fields = F.OutputFields(F.DEFAULT_FIELD if survey.output() else next(iter(survey.outputs())))
    scored = survey.videos.frames_of(
        video["_id"], {fields.prob: {"$ne": None}}, fields.prob, fields.heatmap, F.SECONDS
    )
    best = max(scored, key=lambda frame: frame[fields.prob], default=None)
    if best is None:
        return None
    picture, path = survey.work.frame(video[F.MEDIA_ID], best[F.SECONDS]), Path(video["filepath"])
    if not (picture.exists() or survey.work.media_ids.holds(path, video[F.MEDIA_ID])):
        return None
    pull = tasks.Pull(best[F.SECONDS], picture, (target, heatmap_array(best[fields.heatmap])))
    return tasks.pull, (path, [pull], not video.get(F.CLOCK_RESET))
