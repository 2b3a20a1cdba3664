"""The `search` verb."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import fiftyone as fo
from fiftyone.core.utils import iter_batches

from fiftyone_mwd.errors import MwdError, plural, some_of
from fiftyone_mwd.media.content import frame_of
from fiftyone_mwd.progress import OnProgress, Progress, silent
from fiftyone_mwd.scoring.lookalikes import Hit, find_lookalikes
from fiftyone_mwd.survey.answers.resolver import Resolver
from fiftyone_mwd.survey.footage.connection import connected
from fiftyone_mwd.survey.footage.moments import Moment, Subject
from fiftyone_mwd.survey.footage.pulling import pulled_samples
from fiftyone_mwd.survey.store import queries as Q
from fiftyone_mwd.survey.store.datasets import Samples, as_collection
from fiftyone_mwd.survey.store.opening import open_survey
from fiftyone_mwd.survey.store.records import File
from fiftyone_mwd.survey.store.scores import DEFAULT_FIELD, ScoreFields
from fiftyone_mwd.survey.store.selection import narrowed
from fiftyone_mwd.survey.store.survey import Survey
from fiftyone_mwd.survey.store.table import Selection
from fiftyone_mwd.survey.store.views import keep_list
from fiftyone_mwd.survey.teaching import search_example
from fiftyone_mwd.survey.teaching.indexed_model import indexed_model, nothing_indexed
from fiftyone_mwd.survey.teaching.search_example import GivenExample


@dataclass
class Found:
    unindexed: int
    """How many files could not be searched."""
    hits: dict[Subject, Hit] = field(default_factory=dict)
    """In order."""
    away: list[str] = field(default_factory=list)
    """The file of each moment that would be among them, but cannot be shown."""

    @property
    def remark(self) -> str:
        unindexed = f"Not searched, as the index lacks them: {plural(self.unindexed, 'file')}."
        return " ".join(filter(None, [unindexed * bool(self.unindexed), left_out("moment", self.away)]))


def left_out(noun: str, files: Sequence[str]) -> str:
    if not files:
        return ""
    return f"{plural(len(files), noun)} cannot be shown until you connect the drive with {some_of(files)}."


def search(
    samples: Samples,
    example: GivenExample,
    *,
    region: Sequence[float] | None = None,
    seconds: float | None = None,
    size: int = 50,
    save_as: str | None = None,
    field: str = DEFAULT_FIELD,
    progress: OnProgress = silent,
) -> fo.DatasetView:
    """The moments that look like the example, across videos and stills, as an ordered view of the images.

    `example` is a sample, its id or a picture's path. Of a video, it is the frame at `seconds`, or else the best.
    `region` is x, y, width and height in 0..1. By default it is the heatmap's peak if the model sees an animal, and
    else the whole picture.
    """
    survey, within = open_survey(samples), narrowed(as_collection(samples))
    subject = search_example.subject_of(survey, example, seconds, ScoreFields(field))
    found = moments_like(survey, subject, region, size, within=within, field=field, report=progress)
    if found.remark:
        logging.getLogger(__name__).warning(found.remark)
        progress(Progress("Searching", note=found.remark))
    pulled = pulled_samples(survey, [one for one in found.hits if isinstance(one, Moment)], progress)
    ids = [str(pulled[one] if isinstance(one, Moment) else one) for one in found.hits]
    if save_as:
        keep_list(save_as, survey.images.dataset, ids, "The most like the example first.")
    return survey.images.dataset.select(ids, ordered=True)


def moments_like(
    survey: Survey,
    example: Subject | Path,
    region: Sequence[float] | None,
    size: int,
    *,
    within: Selection | None = None,
    field: str = DEFAULT_FIELD,
    only_unanswered: bool = False,
    report: OnProgress = silent,
) -> Found:
    """Pulls no frame."""
    if size < 1:
        raise MwdError(f"size must be 1 or more, not {size!r}")
    box, model = (
        None if region is None else search_example.checked_region(region),
        indexed_model(survey, field),
    )
    own_key, picture = search_example.described(survey, model.index, example, report)
    present = Q.NOT_REPLACED & ~Q.FAILED
    videos = survey.videos.only(File.media_id).within(within, present)
    images = survey.images.only(File.media_id).within(within, present & (Q.REAL if within else Q.ORIGINALS))
    video_keys, image_keys = (list(dict.fromkeys(file.key for file in files)) for files in (videos, images))
    resolver = Resolver(survey) if only_unanswered else None
    hits, searched = find_lookalikes(
        model.index,
        picture,
        search_example.patches_wanted(model, picture, box),
        videos=video_keys,
        pictures=image_keys,
        count=size,
        own_key=own_key,
        report=report,
    )
    found = Found(len(video_keys) + len(image_keys) - searched)
    if found.unindexed and not searched:
        raise nothing_indexed(survey)
    for hit, file, subject in _showable(survey, hits, size):
        place = frame_of(hit.key) or (hit.key, 0.0)
        if resolver and resolver.is_settled(*place):
            continue
        if subject is None:
            found.away += [file.name] * (len(found.hits) + len(found.away) < size)
        else:
            found.hits[subject] = hit
        if len(found.hits) == size:
            break
    if found.away and not found.hits:
        raise MwdError(found.remark)
    return found


def _showable(
    survey: Survey, hits: Sequence[Hit], at_once: int
) -> Iterator[tuple[Hit, File, Subject | None]]:
    """A hit has no subject if its file is not connected and we have no picture of it."""
    for some in iter_batches(hits, at_once):
        frames = {hit.key: frame for hit in some if (frame := frame_of(hit.key))}
        videos = survey.videos.by_media_id(source for source, _ in frames.values())
        images = survey.images.by_media_id(hit.key for hit in some)
        files: list[File] = [*videos.values(), *(image for image in images.values() if image.is_original)]
        there = {file.media_id for file in connected(survey, files)}
        for hit in some:
            source, seconds = frames.get(hit.key, (hit.key, None))
            copy = survey.work.kept_still(source) if seconds is None else survey.work.frame(source, seconds)
            can_show = source in there or copy.exists()
            if seconds is not None and source in videos:
                yield hit, videos[source], Moment(videos[source].id, seconds) if can_show else None
            elif image := images.get(hit.key):
                yield hit, image, image.id if can_show else None
