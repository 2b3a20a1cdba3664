"""Which files, and which parts of them, a view asks an export for."""

from collections import defaultdict
from dataclasses import dataclass

import fiftyone as fo
from bson import ObjectId
from fiftyone.core.collections import SampleCollection

from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.media.info import frame_number
from fiftyone_mwd.resolver.calls import merged
from fiftyone_mwd.survey import fields as F
from fiftyone_mwd.survey.frames import frame_rate
from fiftyone_mwd.survey.outcomes import scope_of
from fiftyone_mwd.survey.selection import is_clips, is_frames, select
from fiftyone_mwd.survey.survey import Survey
from fiftyone_mwd.survey.table import root_dataset

Parts = tuple[tuple[int, int], ...]


@dataclass(frozen=True, slots=True)
class FileInView:
    path: str
    sample_id: ObjectId
    parts: Parts | None


def files_in(survey: Survey, samples: SampleCollection, view: str | None) -> list[FileInView]:
    """In the order of their paths. A saved view of videos brings the stills of its namesake among the images."""
    files = _files_of(survey, samples) if view is None else _files_of_saved_view(survey, samples, view)
    if not files:
        raise MwdError("There are no videos, stills or frames in this view to export")
    return sorted(files, key=lambda file: (file.path, file.sample_id))


def _files_of_saved_view(survey: Survey, samples: SampleCollection, name: str) -> list[FileInView]:
    tables = survey.tables if root_dataset(samples).media_type == "video" else [survey.images]
    views = [t.dataset.load_saved_view(name) for t in tables if name in t.dataset.list_saved_views()]
    if not views:
        known = dict.fromkeys(saved for table in tables for saved in table.dataset.list_saved_views())
        raise MwdError(f"{survey.name} has no saved view {name!r}. Its views: {', '.join(known) or 'none'}.")
    stills = [file for view in views[1:] for file in _files_of(survey, view.match(F.ORIGINALS))]
    return _files_of(survey, views[0]) + stills


def _files_of(survey: Survey, samples: SampleCollection) -> list[FileInView]:
    """Clips, frames and pulled frames stand for those parts of their videos."""
    chosen = select(survey, samples)
    images = survey.images.with_ids(chosen.images, "filepath", F.ORIGIN, F.SOURCE, F.FRAME_NUMBER, F.VERDICT)
    files = [FileInView(s["filepath"], s["_id"], None) for s in images if s.get(F.ORIGIN) in (None, "still")]
    if survey.videos:
        parts: dict[ObjectId, list[tuple[int, int]]] = defaultdict(list)
        whole = set(chosen.videos)
        if is_clips(samples) or is_frames(samples):
            whole, extent = set(), "support" if is_clips(samples) else "frame_number"
            for video_id, part in zip(*samples.values(["sample_id", extent]), strict=True):
                parts[ObjectId(video_id)].append(tuple(part) if extent == "support" else (part, part))
        pulled = [] if isinstance(samples, fo.Dataset) else [s for s in images if s.get(F.ORIGIN) == "frame"]
        sources = survey.videos.having(F.MEDIA_ID, {s[F.SOURCE] for s in pulled}, F.MEDIA_ID, "metadata")
        videos = {video[F.MEDIA_ID]: video for video in sources}
        for sample in (sample for sample in pulled if sample[F.SOURCE] in videos):
            video, first = videos[sample[F.SOURCE]], sample[F.FRAME_NUMBER]
            last = first
            if scope_of(sample) == "video":
                whole.add(video["_id"])
            elif scope_of(sample) == "sighting":
                span = sample[F.VERDICT]["start_seconds"], sample[F.VERDICT]["end_seconds"]
                first, last = (frame_number(seconds, frame_rate(video)) for seconds in span)
            parts[video["_id"]].append((first, last))
        files += [
            FileInView(v["filepath"], v["_id"], None if v["_id"] in whole else tuple(merged(parts[v["_id"]])))
            for v in survey.videos.with_ids({*whole, *parts}, "filepath")
        ]
    return files
