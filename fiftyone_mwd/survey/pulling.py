"""The `pull_frames` verb: frames out of videos and into the images dataset, for people to look at."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import fiftyone as fo
from bson import ObjectId
from fiftyone.core.collections import SampleCollection

from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.media.info import frame_number
from fiftyone_mwd.progress import OnProgress, counted, silent
from fiftyone_mwd.survey import describing, frames
from fiftyone_mwd.survey import fields as F
from fiftyone_mwd.survey.outputs import RunKey
from fiftyone_mwd.survey.selection import is_clips, is_frames, select
from fiftyone_mwd.survey.survey import Samples, Survey, as_collection
from fiftyone_mwd.survey.table import Document, root_dataset
from fiftyone_mwd.workers import tasks
from fiftyone_mwd.workers.pool import WorkerPool, usable_cores


@dataclass(frozen=True)
class Moment:
    """A frame of a video; with a `span`, the best frame of a sighting or of the whole video."""

    video_id: ObjectId
    seconds: float
    scope: str = "frame"
    span: tuple[float, float] | None = None


def pull_frames(
    samples: Samples,
    *,
    frame_numbers: Sequence[int] | None = None,
    seconds: Sequence[float] | None = None,
    above: float | None = None,
    field: str = F.DEFAULT_FIELD,
    progress: OnProgress = silent,
) -> fo.DatasetView:
    """Returns a view of the pulled frames: those named, those scored `above` a probability, or else the best.

    A frames view stands for its frames, a clips view for each clip's best, and videos for their best.
    """
    collection = as_collection(samples)
    survey = Survey.of(collection)
    if root_dataset(collection).media_type != "video":
        raise MwdError("Frames are pulled from videos, and these are images")
    if above is None:
        moments = moments_in(survey, collection, field, frame_numbers=frame_numbers, seconds=seconds)
    else:
        assert survey.videos
        where = {F.OutputFields(field).prob: {"$gte": above}}
        videos = select(survey, collection).videos
        moments = [
            Moment(v, frame[F.SECONDS])
            for v in videos
            for frame in survey.videos.frames_of(v, where, F.SECONDS)
        ]
    ids = samples_for(survey, moments, require_pictures=True, report=progress)
    return survey.images.dataset.select(list(dict.fromkeys(map(str, ids))), ordered=True)


def moments_in(
    survey: Survey,
    collection: SampleCollection,
    field: str,
    *,
    frame_numbers: Sequence[int] | None = None,
    seconds: Sequence[float] | None = None,
) -> list[Moment]:
    assert survey.videos
    fields, video_ids = F.OutputFields(field), select(survey, collection).videos
    describing.describe(survey, survey.videos, video_ids, previews=False, report=silent)
    videos = {str(video["_id"]): video for video in survey.videos.with_ids(video_ids, *frames.VIDEO_FACTS)}
    readable = {key: video for key, video in videos.items() if video.get(F.BROWSER_READY) is not None}
    if videos and not readable:
        video = next(iter(videos.values()))
        raise MwdError(f"{video['filepath']} cannot be read: {video.get(F.ERROR)}")
    if frame_numbers is not None or seconds is not None:
        return [
            frame_moment(survey, video, number)
            for video in readable.values()
            for number in [
                *(frame_numbers or ()),
                *(frame_number(time, frames.frame_rate(video)) for time in seconds or ()),
            ]
        ]
    if is_frames(collection):
        pairs = zip(*collection.values(["sample_id", "frame_number"]), strict=True)
        return [frame_moment(survey, readable[key], number) for key, number in pairs if key in readable]
    if is_clips(collection):
        pairs = zip(*collection.values(["sample_id", "support"]), strict=True)
        return [
            span_moment(survey, readable[key], fields, support) for key, support in pairs if key in readable
        ]
    return [span_moment(survey, video, fields) for video in readable.values()]


def frame_moment(survey: Survey, video: Document, number: int) -> Moment:
    """A frame that was scored keeps its exact time; any other has the player's."""
    assert survey.videos
    last = video["metadata"]["total_frame_count"]
    if not 1 <= number <= last + 1:
        raise MwdError(f"{Path(video['filepath']).name} has frames 1 to {last}, not {number}")
    scored = next(survey.videos.frames_of(video["_id"], {"frame_number": number}, F.SECONDS), {})
    return Moment(video["_id"], scored.get(F.SECONDS, round((number - 1) / frames.frame_rate(video), 6)))


def span_moment(
    survey: Survey, video: Document, fields: F.OutputFields, support: Sequence[int] | None = None
) -> Moment:
    """The best frame between two frame numbers, or of the whole video."""
    assert survey.videos
    first, last = support or (1, video["metadata"]["total_frame_count"] + 1)
    within = {"frame_number": {"$gte": first, "$lte": last}, fields.prob: {"$ne": None}}
    scored = list(survey.videos.frames_of(video["_id"], within, F.SECONDS, fields.prob))
    rate = frames.frame_rate(video)
    middle = {F.SECONDS: round(((first + last) // 2 - 1) / rate, 6)}
    best = max(scored, key=lambda frame: frame[fields.prob], default=middle)[F.SECONDS]
    times = [(first - 1) / rate, (last - 1) / rate, *(frame[F.SECONDS] for frame in scored)]
    return Moment(
        video["_id"], best, "sighting" if support else "video", (round(min(times), 6), round(max(times), 6))
    )


def samples_for(
    survey: Survey, moments: Sequence[Moment], *, require_pictures: bool, report: OnProgress = silent
) -> list[ObjectId]:
    """Each moment's sample. Without `require_pictures`, one is made even if its video is not connected."""
    assert survey.videos or not moments
    times: dict[ObjectId, set[float]] = defaultdict(set)
    for moment in moments:
        times[moment.video_id].add(moment.seconds)
    videos = survey.videos.with_ids(times) if survey.videos else []
    failures = save_pictures(survey, [(video, times[video["_id"]]) for video in videos], report)
    if failures and require_pictures:
        raise MwdError(next(iter(failures.values())))
    ids: dict[tuple[ObjectId, float], ObjectId] = {}
    outputs = survey.outputs()
    for video in videos:
        changes: dict[float, Document] = {seconds: {} for seconds in times[video["_id"]]}
        for field in outputs:
            assert survey.videos
            fields = F.OutputFields(field)
            if video.get(fields.run) and video.get(fields.prob) is not None:
                scores = frames.read_frames(survey.videos, video, fields, list(changes))
                run = RunKey.parse(video[fields.run])
                for index, seconds in enumerate(scores.seconds.tolist()):
                    changes[seconds] |= frames.scored_frame_fields(video, scores, index, fields, run)
        added = frames.add_missing_frame_samples(survey, video, changes)
        ids |= {(video["_id"], seconds): sample_id for seconds, sample_id in added.items()}
    return [ids[moment.video_id, moment.seconds] for moment in moments]


def save_pictures(
    survey: Survey, wanted: Iterable[tuple[Document, Iterable[float]]], report: OnProgress = silent
) -> Mapping[ObjectId, str]:
    """Writes the JPEGs that are missing, and says for which videos it could not."""
    work, failures, jobs = survey.work, {}, []
    for video, times in wanted:
        path = Path(video["filepath"])
        pulls = [tasks.Pull(seconds, work.frame(video[F.MEDIA_ID], seconds)) for seconds in times]
        if all(pull.destination.exists() for pull in pulls):
            continue
        if work.media_ids.holds(path, video[F.MEDIA_ID]):
            jobs.append((video["_id"], (tasks.pull, (path, pulls, not video.get(F.CLOCK_RESET)))))
        else:
            failures[video["_id"]] = not_connected(path)
    if jobs:
        with WorkerPool(min(usable_cores(), len(jobs))) as pool:
            for video_id, _, ended in counted(
                pool.results(jobs), report, "Pulling frames", total=len(jobs), unit="videos"
            ):
                ended.raise_if_disk_is_full()
                if ended.error:
                    failures[video_id] = f"Could not pull a frame: {ended.error}"
    return failures


def restore_frame_pictures(survey: Survey, samples: Iterable[Document], report: OnProgress = silent) -> None:
    """Pulls the pictures of frames that were marked while their video was not connected."""
    times: dict[str, list[float]] = defaultdict(list)
    for sample in samples:
        if sample.get(F.ORIGIN) == "frame" and not Path(sample["filepath"]).exists():
            times[sample[F.SOURCE]].append(sample[F.SECONDS])
    videos = survey.videos.having(F.MEDIA_ID, times, *frames.VIDEO_FACTS) if survey.videos else ()
    save_pictures(survey, [(video, times[video[F.MEDIA_ID]]) for video in videos], report)


def not_connected(path: Path) -> str:
    return f"{path} is not there now. Connect its drive, or sort the folder where it lies."
