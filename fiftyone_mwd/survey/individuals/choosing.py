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
    videos = survey.videos.plus(MAIN_SCORES.sightings).within(within)
    sightings = {video.media_id: video.scores().model_sightings for video in videos}
    queries.problems += _pull_sharpest(survey, _in_clips(collection, videos), resolver, report)
    thresholds = Thresholds(survey) if survey.model() and not low_scores else None

    def shows_an_animal(image: Image) -> bool:
        is_marked = image.label is not None and image.media_id in resolver.with_an_animal
        if image.origin == "frame":
            was_sighted = any(one.holds(image.seconds) for one in sightings.get(image.source, ()))
            return image.is_sharpest or (is_marked and not was_sighted)
        is_unscored = image.scores().probability is None
        return is_marked or is_unscored or not thresholds or thresholds.is_sighted(image)

    is_picked, table = bool(within and within.images), survey.images.plus(MAIN_SCORES)
    images = table.within(within, Q.REAL) if is_picked else pictures_in(survey, within, table.find(Q.REAL))
    for image in images:
        if image.label in ("empty", "unusable") or resolver.of(image.source_key).is_refused(image.seconds):
            queries.dismissed += [image] if image.match_run else []
        elif is_picked or (not image.individual and (image.match_run or shows_an_animal(image))):
            queries.ids.append(image.id)
        elif image.is_original and not image.individual:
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
    survey: Survey, sightings: list[tuple[Video, StoredSighting]], resolver: Resolver, report: OnProgress
) -> list[str]:
    """For the sightings that have no such frame or named frame yet, and that nobody has refused. Gives problems."""
    covered, work, problems = defaultdict(list), [], []
    for frame in survey.images.find(Q.FRAMES & (Q.equal(Image.is_sharpest, True) | Q.NAMED)):
        covered[frame.source].append(frame.seconds)
    for video, sighting in sightings:
        if any(map(sighting.holds, covered[video.media_id])):
            continue
        said = resolver.of(video.media_id)
        scored = survey.videos.scored_frames(video.id, MAIN_SCORES, between=sighting.support, peaks=True)
        frames = [one for one in scored if sighting.holds(one.seconds) and not said.is_refused(one.seconds)]
        regions = _likeliest(frames)
        if regions and is_connected(survey, video):
            task = sharpest_time, (video.path, regions, not video.clock_was_reset)
            work.append(((video, sighting), task))
        elif regions:
            problems.append(not_connected(video))
    results = list(run_all(work, report, "Finding sharp frames", "sightings"))
    moments = [Moment(video.id, times[0]) for (video, _), times, error in results if not error]
    pulled = pulled_samples(survey, moments, report)
    survey.images.set(Image.is_sharpest, dict.fromkeys(pulled.values(), True))
    return problems + [f"{video.path}: {error}" for (video, _), _, error in results if error]


def _likeliest(frames: Sequence[ScoredFrame]) -> dict[float, Box]:
    """Their times, each with the part around its heatmap's peak: a sharp seabed is no help."""
    # The animal is entering or leaving in the least likely half.
    count, regions = min(_FRAMES_COMPARED, (len(frames) + 1) // 2), {}
    for frame in sorted(frames, key=lambda frame: -frame.probability)[:count]:
        x, y = (min(max(part - _AROUND_PEAK / 2, 0), 1 - _AROUND_PEAK) for part in frame.peak)
        regions[frame.seconds] = x, y, _AROUND_PEAK, _AROUND_PEAK
    return regions
