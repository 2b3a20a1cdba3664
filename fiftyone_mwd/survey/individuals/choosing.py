"""Which pictures a match run asks about: stills, and the sharpest frame of each sighting."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from bson import ObjectId
from fiftyone.core.collections import SampleCollection

from fiftyone_mwd.identity.sharpness import sharpest_time
from fiftyone_mwd.progress import OnProgress
from fiftyone_mwd.resolver.answers import Box
from fiftyone_mwd.survey.answers.resolver import Resolver
from fiftyone_mwd.survey.footage.connection import is_connected, not_connected
from fiftyone_mwd.survey.footage.moments import Moment
from fiftyone_mwd.survey.footage.pulling import pulled_samples
from fiftyone_mwd.survey.store import queries as Q
from fiftyone_mwd.survey.store.internals import is_clips
from fiftyone_mwd.survey.store.records import Image, Video
from fiftyone_mwd.survey.store.scores import MAIN_SCORES
from fiftyone_mwd.survey.store.selection import narrowed, parts_in, pictures_in
from fiftyone_mwd.survey.store.sightings import StoredSighting
from fiftyone_mwd.survey.store.survey import Survey
from fiftyone_mwd.survey.store.thresholds import Thresholds
from fiftyone_mwd.survey.store.video_table import ScoredFrame
from fiftyone_mwd.workers.pool import run_all

_FRAMES_COMPARED = 8
_AROUND_PEAK = 0.4


@dataclass
class Queries:
    ids: list[ObjectId] = field(default_factory=list)
    dismissed: list[Image] = field(default_factory=list)
    """Matched earlier, but since marked empty or unusable."""
    low_scores: int = 0
    problems: list[str] = field(default_factory=list)


def choose_queries(
    survey: Survey, collection: SampleCollection, *, low_scores: bool, report: OnProgress
) -> Queries:
    """A view of images stands for just those, named or not. Otherwise, whatever shows an unnamed animal."""
    within, queries, resolver = narrowed(collection), Queries(), Resolver(survey)
    table = survey.videos.plus(MAIN_SCORES.sightings)
    videos = table.with_ids(within.videos) if within else list(table.find())
    sightings = {video.media_id: video.scores().model_sightings for video in videos}
    _pull_sharpest(survey, _in_clips(collection, videos), resolver, queries, report)
    picked, thresholds = set(within.images if within else ()), Thresholds(survey) if survey.model() else None
    images = survey.images.plus(MAIN_SCORES)
    for image in (
        images.with_ids(within.images, Q.REAL)
        if within and picked
        else pictures_in(survey, within, images.find(Q.REAL))
    ):
        is_present = image.media_id in resolver.with_an_animal
        if image.label in ("empty", "unusable") or resolver.of(image.source_key).is_refused(image.seconds):
            queries.dismissed += [image] if image.match_run else []
        elif image.id in picked or (image.match_run and not image.individual):
            queries.ids.append(image.id)
        elif image.individual:
            continue
        elif image.origin == "frame":
            was_sighted = any(
                s.start_seconds <= image.seconds <= s.end_seconds for s in sightings.get(image.source, ())
            )
            queries.ids += (
                [image.id] if image.is_sharpest or (is_present and image.label and not was_sighted) else []
            )
        elif (
            low_scores
            or is_present
            or not thresholds
            or image.scores().probability is None
            or thresholds.is_sighted(image)
        ):
            queries.ids.append(image.id)
        else:
            queries.low_scores += 1
    return queries


def _in_clips(collection: SampleCollection, videos: Iterable[Video]) -> list[tuple[Video, StoredSighting]]:
    """The sightings of these videos; of a clips view, only those that its clips overlap."""
    clips = defaultdict(list)
    for video_id, support in parts_in(collection) if is_clips(collection) else ():
        clips[video_id].append(support)
    found = ((video, sighting) for video in videos for sighting in video.scores().model_sightings)
    return [(video, one) for video, one in found if not clips or any(map(one.overlaps, clips[video.id]))]


def _pull_sharpest(
    survey: Survey,
    sightings: list[tuple[Video, StoredSighting]],
    resolver: Resolver,
    queries: Queries,
    report: OnProgress,
) -> None:
    """For the sightings that have no such frame or named frame yet, and that nobody has refused."""
    covered, work, moments = defaultdict(list), [], []
    for frame in survey.images.find(Q.FRAMES & (Q.equal(Image.is_sharpest, True) | Q.NAMED)):
        covered[frame.source].append(frame.seconds)
    for video, sighting in sightings:
        if any(
            sighting.start_seconds <= seconds <= sighting.end_seconds for seconds in covered[video.media_id]
        ):
            continue
        scored = survey.videos.scored_frames(video.id, MAIN_SCORES, between=sighting.support, peaks=True)
        inside = (
            frame for frame in scored if sighting.start_seconds <= frame.seconds <= sighting.end_seconds
        )
        regions = _likeliest(
            [frame for frame in inside if not resolver.of(video.media_id).is_refused(frame.seconds)]
        )
        if regions and is_connected(survey, video):
            work.append(
                ((video, sighting), (sharpest_time, (video.path, regions, not video.clock_was_reset)))
            )
        elif regions:
            queries.problems.append(not_connected(video))
    for (video, _), times, error in run_all(work, report, "Finding sharp frames", "sightings"):
        if error:
            queries.problems.append(f"{video.path}: {error}")
        else:
            moments.append(Moment(video.id, times[0]))
    survey.images.set(
        Image.is_sharpest, dict.fromkeys(pulled_samples(survey, moments, report).values(), True)
    )


def _likeliest(frames: Sequence[ScoredFrame]) -> dict[float, Box]:
    """Their times, each with the part around its heatmap's peak: a sharp seabed is no help."""
    # The animal is entering or leaving in the least likely half.
    count, regions = min(_FRAMES_COMPARED, (len(frames) + 1) // 2), {}
    for frame in sorted(frames, key=lambda frame: -frame.probability)[:count]:
        x, y = (min(max(part - _AROUND_PEAK / 2, 0), 1 - _AROUND_PEAK) for part in frame.peak)
        regions[frame.seconds] = x, y, _AROUND_PEAK, _AROUND_PEAK
    return regions
