"""Which pictures a match run asks about: stills, and the sharpest frame of each sighting."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from bson import ObjectId
from fiftyone.core.collections import SampleCollection

from fiftyone_mwd.identity import Region
from fiftyone_mwd.identity.sharpness import sharpest_time
from fiftyone_mwd.progress import OnProgress, counted
from fiftyone_mwd.survey import fields as F
from fiftyone_mwd.survey import identity_fields as ID
from fiftyone_mwd.survey.frames import VIDEO_FACTS
from fiftyone_mwd.survey.outcomes import label_of, picture_truth, scope_of
from fiftyone_mwd.survey.pulling import Moment, not_connected, samples_for
from fiftyone_mwd.survey.scorers import Scorers
from fiftyone_mwd.survey.selection import everything, is_clips, narrowed
from fiftyone_mwd.survey.sighting_edits import model_sightings
from fiftyone_mwd.survey.survey import Survey
from fiftyone_mwd.survey.table import Document
from fiftyone_mwd.workers.pool import WorkerPool, usable_cores

_SCORES = F.OutputFields()
_FACTS = (
    F.ORIGIN,
    F.SOURCE,
    F.SECONDS,
    F.VERDICT,
    _SCORES.prob,
    _SCORES.run,
    ID.INDIVIDUAL,
    ID.RUN,
    ID.SHARPEST,
)
_FRAMES_COMPARED = 8
_AROUND_PEAK = 0.4

Span = tuple[float, float]


@dataclass
class Queries:
    ids: list[ObjectId] = field(default_factory=list)
    dismissed: list[ObjectId] = field(default_factory=list)
    """Matched earlier, but since marked empty or unusable."""
    low_scores: int = 0
    problems: list[str] = field(default_factory=list)


def choose_queries(
    survey: Survey, collection: SampleCollection, *, low_scores: bool, report: OnProgress
) -> Queries:
    """A view of images stands for just those, named or not. Otherwise, whatever shows an unnamed animal."""
    within, queries = narrowed(survey, collection), Queries()
    chosen = within or everything(survey)
    _pull_sharpest(survey, _sightings(survey, collection, chosen.videos), queries, report)
    videos = survey.videos.with_ids(chosen.videos, F.MEDIA_ID) if survey.videos else []
    sources, picked = {video.get(F.MEDIA_ID) for video in videos}, set(within.images if within else ())
    scorers = Scorers(survey, _SCORES) if survey.output() else None
    refused, sighted = _refused_spans(survey), _sighted_spans(survey)
    for sample in survey.images.find(F.REAL, *_FACTS):
        is_frame = sample.get(F.ORIGIN) == "frame"
        if within and sample["_id"] not in picked and not (is_frame and sample[F.SOURCE] in sources):
            continue
        present = picture_truth(sample)
        if label_of(sample) in ("empty", "unusable") or (
            is_frame and not present and _lies_in(sample, refused)
        ):
            queries.dismissed += [sample["_id"]] if sample.get(ID.RUN) else []
        elif sample["_id"] in picked:
            queries.ids.append(sample["_id"])
        elif sample.get(ID.INDIVIDUAL):
            continue
        elif is_frame:
            missed_by_the_model = present and not _lies_in(sample, sighted)
            if sample.get(ID.RUN) or sample.get(ID.SHARPEST) or missed_by_the_model:
                queries.ids.append(sample["_id"])
        elif (
            low_scores
            or present
            or sample.get(ID.RUN)
            or scorers is None
            or sample.get(_SCORES.prob) is None
            or scorers.is_sighted(sample)
        ):
            queries.ids.append(sample["_id"])
        else:
            queries.low_scores += 1
    return queries


def _sightings(
    survey: Survey, collection: SampleCollection, ids: Sequence[ObjectId]
) -> list[tuple[Document, Span]]:
    """Of a clips view, only those that its clips overlap."""
    clips = defaultdict(list)
    if is_clips(collection):
        for video_id, support in zip(*collection.values(["sample_id", "support"]), strict=True):
            clips[ObjectId(video_id)].append(support)
    return [
        (video, (sighting["start_seconds"], sighting["end_seconds"]))
        for video in (survey.videos.with_ids(ids, *VIDEO_FACTS, _SCORES.sightings) if survey.videos else ())
        for sighting in model_sightings(video, _SCORES)
        if not clips
        or any(a <= sighting["support"][1] and sighting["support"][0] <= b for a, b in clips[video["_id"]])
    ]


def _pull_sharpest(
    survey: Survey, sightings: list[tuple[Document, Span]], queries: Queries, report: OnProgress
) -> None:
    """For the sightings that have no such frame or named frame yet, and that nobody has refused."""
    covered, refused, work = defaultdict(list), _refused_spans(survey), []
    settled = {F.ORIGIN: "frame", "$or": [{ID.SHARPEST: True}, ID.NAMED]}
    for frame in survey.images.find(settled, F.SOURCE, F.SECONDS):
        covered[frame[F.SOURCE]].append(frame[F.SECONDS])
    for video, (start, end) in sightings:
        source, path = video[F.MEDIA_ID], Path(video["filepath"])
        if any(start <= seconds <= end for seconds in covered[source]):
            continue
        if not (regions := _likeliest_frames(survey, video, (start, end), refused[source])):
            continue
        if survey.work.media_ids.holds(path, source):
            key = video["_id"], path, start
            work.append((key, (sharpest_time, (path, regions, not video.get(F.CLOCK_RESET)))))
        else:
            queries.problems.append(not_connected(path))
    if not work:
        return
    moments = []
    with WorkerPool(min(usable_cores(), len(work))) as pool:
        results = counted(
            pool.results(work), report, "Finding sharp frames", total=len(work), unit="sightings"
        )
        for (video_id, path, _), times, ended in results:
            if ended.error:
                queries.problems.append(f"{path}: {ended.error}")
            else:
                moments.append(Moment(video_id, times[0]))
    pulled = samples_for(survey, moments, require_pictures=False, report=report)
    survey.images.update({sample_id: {ID.SHARPEST: True} for sample_id in pulled})


def _likeliest_frames(
    survey: Survey, video: Document, span: Span, refused: Sequence[Span]
) -> dict[float, Region]:
    """Their times, each with the part around its heatmap's peak: a sharp seabed is no help."""
    assert survey.videos
    where = {F.SECONDS: {"$gte": span[0], "$lte": span[1]}, _SCORES.prob: {"$ne": None}}
    scored = survey.videos.frames_of(video["_id"], where, F.SECONDS, _SCORES.prob, _SCORES.peak)
    frames = [frame for frame in scored if not any(a <= frame[F.SECONDS] <= b for a, b in refused)]
    # The animal is entering or leaving in the least likely half.
    count = min(_FRAMES_COMPARED, (len(frames) + 1) // 2)
    regions = {}
    for frame in sorted(frames, key=lambda frame: -frame[_SCORES.prob])[:count]:
        x, y = (min(max(part - _AROUND_PEAK / 2, 0), 1 - _AROUND_PEAK) for part in frame[_SCORES.peak])
        regions[frame[F.SECONDS]] = x, y, _AROUND_PEAK, _AROUND_PEAK
    return regions


def _refused_spans(survey: Survey) -> defaultdict[str, list[Span]]:
    """What people called empty or unusable, by the media id of its video."""
    spans = defaultdict(list)
    refused = {F.ORIGIN: "frame", f"{F.VERDICT}.label": {"$in": ["empty", "unusable"]}}
    for frame in survey.images.find(refused, F.SOURCE, F.SECONDS, F.VERDICT):
        verdict, alone = frame[F.VERDICT], scope_of(frame) == "frame"
        spans[frame[F.SOURCE]].append(
            (frame[F.SECONDS], frame[F.SECONDS])
            if alone
            else (verdict["start_seconds"], verdict["end_seconds"])
        )
    return spans


def _sighted_spans(survey: Survey) -> defaultdict[str, list[Span]]:
    spans = defaultdict(list)
    for video in survey.videos.find({}, F.MEDIA_ID, _SCORES.sightings) if survey.videos else ():
        for sighting in model_sightings(video, _SCORES):
            spans[video[F.MEDIA_ID]].append((sighting["start_seconds"], sighting["end_seconds"]))
    return spans


def _lies_in(frame: Document, spans: defaultdict[str, list[Span]]) -> bool:
    return any(start <= frame[F.SECONDS] <= end for start, end in spans[frame[F.SOURCE]])
