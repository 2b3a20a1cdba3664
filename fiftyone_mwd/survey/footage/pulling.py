"""Frames out of videos and into the images dataset, for people to look at."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from datetime import timedelta

from bson import ObjectId

from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.media.content import frame_id
from fiftyone_mwd.media.drawing import smooth_heatmap
from fiftyone_mwd.progress import OnProgress, silent
from fiftyone_mwd.survey.footage.connection import connected, is_connected, not_connected
from fiftyone_mwd.survey.footage.moments import Moment, Subject
from fiftyone_mwd.survey.store.active_model import RunKey
from fiftyone_mwd.survey.store.metadata import jpeg_metadata
from fiftyone_mwd.survey.store.records import Image, Video
from fiftyone_mwd.survey.store.scores import ScoreFields
from fiftyone_mwd.survey.store.survey import Survey
from fiftyone_mwd.survey.store.video_table import ScoredFrame
from fiftyone_mwd.workers import tasks
from fiftyone_mwd.workers.pool import Task, run_all


def pulled_samples(
    survey: Survey, moments: Sequence[Moment], report: OnProgress = silent, *, require_pictures: bool = False
) -> dict[Moment, ObjectId]:
    """Each moment's sample. Without `require_pictures`, one is made even if its video is not connected."""
    times: dict[ObjectId, set[float]] = defaultdict(set)
    for moment in moments:
        times[moment.video_id].add(moment.seconds)
    outputs, ids = survey.score_fields() if moments else [], {}
    videos = survey.videos.plus(*outputs).with_ids(times)
    failures = save_pictures(survey, [(video, times[video.id]) for video in videos], report)
    if failures and require_pictures:
        raise MwdError(failures[0])
    for video in videos:
        images = {seconds: frame_sample(survey, video, seconds) for seconds in sorted(times[video.id])}
        for fields in outputs:
            run, numbers = video.scores(fields).run, map(video.number_at, images)
            scored = survey.videos.scored_frames(video.id, fields, numbers=numbers, peaks=True, heatmaps=True)
            for frame in scored:
                if run and frame.seconds in images:
                    take_frame_scores(images[frame.seconds], fields, run, frame)
        ids[video.id] = add_missing_frames(survey, images.values())
    return {moment: ids[moment.video_id][moment.seconds] for moment in moments}


def connected_samples(
    survey: Survey, subjects: Collection[Subject], report: OnProgress
) -> dict[Subject, ObjectId]:
    """Each subject's sample, but for the frames whose video is not connected."""
    moments = [subject for subject in subjects if isinstance(subject, Moment)]
    there = {video.id for video in connected(survey, survey.videos.with_ids(m.video_id for m in moments))}
    pulled = pulled_samples(survey, [moment for moment in moments if moment.video_id in there], report)
    ids = {subject: pulled.get(subject) if isinstance(subject, Moment) else subject for subject in subjects}
    return {subject: sample_id for subject, sample_id in ids.items() if sample_id}


def frame_sample(survey: Survey, video: Video, seconds: float) -> Image:
    """For a frame whose JPEG is in the work folder. It is not stored yet."""
    return Image.new(
        filepath=str(survey.work.frame(video.media_id, seconds)),
        metadata=jpeg_metadata(video.size),
        media_id=frame_id(video.media_id, seconds),
        origin="frame",
        source=video.media_id,
        source_name=video.path.name,
        seconds=seconds,
        frame_number=video.number_at(seconds),
        browser_ready=True,
        recording=video.recording,
        captured_at=video.captured_at and video.captured_at + timedelta(seconds=seconds),
        utc_offset=video.utc_offset,
        position=video.position,
    )


def take_frame_scores(image: Image, fields: ScoreFields, run: RunKey, frame: ScoredFrame) -> None:
    """An image's heatmap is enlarged. A video's frames keep the network's small grid."""
    heatmap = smooth_heatmap(frame.heatmap, image.size)
    image.scores(fields).take_picture(frame.probability, heatmap, frame.peak)
    image.status, image.scores(fields).run = "done", RunKey(run.model_id, run.precision)


def add_missing_frames(survey: Survey, images: Collection[Image]) -> dict[float, ObjectId]:
    """Of frames of one video. Gives the sample for each time, the oldest where there are several."""
    with survey.work.lock("frames"):
        stored = list(survey.images.only(Image.media_id).having(Image.media_id, [i.media_id for i in images]))
        known = {image.media_id for image in stored}
        survey.images.insert(missing := [image for image in images if image.media_id not in known])
    ids = {image.media_id: image.id for image in sorted(stored + missing, key=lambda i: i.id, reverse=True)}
    return {image.seconds: ids[image.media_id] for image in images}


def save_pictures(
    survey: Survey, wanted: Iterable[tuple[Video, Iterable[float]]], report: OnProgress = silent
) -> list[str]:
    """Writes the JPEGs that are missing, and says why it could not."""
    failures, work = [], []
    for video, times in wanted:
        pulls = [tasks.Pull(seconds, survey.work.frame(video.media_id, seconds)) for seconds in times]
        if all(pull.destination.exists() for pull in pulls):
            continue
        if is_connected(survey, video):
            work.append((video.id, pulling(video, pulls)))
        else:
            failures.append(not_connected(video))
    errors = (error for _, _, error in run_all(work, report, "Pulling frames", "videos"))
    return failures + [f"Could not pull a frame: {error}" for error in errors if error]


def pulling(video: Video, pulls: Sequence[tasks.Pull]) -> Task:
    return tasks.pull, (video.path, pulls, not video.clock_was_reset)
