"""Turning FN and FP tags from the App's own tagger into verdicts."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from bson import ObjectId
from fiftyone.core.utils import iter_batches

from fiftyone_mwd.errors import plural
from fiftyone_mwd.survey import fields as F
from fiftyone_mwd.survey.holders import Subject
from fiftyone_mwd.survey.survey import Samples, Survey
from fiftyone_mwd.survey.table import now
from fiftyone_mwd.survey.tag_finding import MEANING, Tag, find_tags, remove_tags
from fiftyone_mwd.survey.unconfirmed_tags import KEY_PREFIX, UnconfirmedTag, settle, unconfirmed_tags
from fiftyone_mwd.survey.verdicts import MANY_ANSWERS, record, replaced_by

_MOST_IN_ONE_RECORD = 100_000  # MongoDB's documents end at 16 MB


@dataclass
class TagResult:
    verdicts: int = 0
    contradictory: int = 0
    """Tagged both FN and FP, and so left as they are."""
    unconfirmed: list[UnconfirmedTag] = field(default_factory=list)

    @property
    def unsettled(self) -> int:
        return self.contradictory + len(self.unconfirmed)

    def __str__(self) -> str:
        sentences = [f"Made {plural(self.verdicts, 'verdict')}."]
        if self.contradictory:
            sentences.append(f"{self.contradictory:,} tagged both FN and FP were left as they are.")
        sentences += [f"The tag {waiting} must be confirmed: run this again." for waiting in self.unconfirmed]
        return " ".join(sentences)


def collect_tags(samples: Samples, *, confirm: bool | None = None, by: str | None = None) -> TagResult:
    """Turns FN and FP tags into verdicts, and removes the tags. Scoring, training and evaluation do this too.

    Tags wait if they landed on a run of frames or on everything, or would replace many answers.
    `confirm=True` makes verdicts of those too, and `confirm=False` discards them.
    """
    survey = Survey.of(samples)
    result = collect_survey_tags(survey, by=by)
    if confirm is not None:
        result.verdicts += sum(
            settle(survey, waiting, confirm=confirm, by=by) for waiting in result.unconfirmed
        )
        result.unconfirmed = unconfirmed_tags(survey)
    return result


def unsettled_sentence(count: int) -> str:
    return (
        f"{plural(count, 'FN or FP tag')} did not count: settle them in the Survey panel, or with collect_tags."
        if count
        else ""
    )


def collect_survey_tags(survey: Survey, *, by: str | None = None) -> TagResult:
    """A tag is removed only after its verdict, or its place among the unconfirmed, is stored."""
    with survey.work.briefly("tags"):
        tags = _hold_back_runs(survey, find_tags(survey))
        tags = _hold_back_sweeps(survey, tags)
        names = defaultdict(set)
        for tag in tags:
            names[tag.subject].add(tag.name)
        clear = {subject: MEANING[min(said)] for subject, said in names.items() if len(said) == 1}
        made = record(survey, list(clear.items()), by=by, via="tag").count if clear else 0
        remove_tags(survey, (tag for tag in tags if tag.subject in clear))
    return TagResult(made, len(names) - len(clear), unconfirmed_tags(survey))


def collect_tags_on(
    survey: Survey, *, images: Sequence[ObjectId] = (), videos: Sequence[ObjectId] = ()
) -> list[Tag]:
    """Cheap if these have no tags. Otherwise collects all, to tell a sweep. Returns those left on these."""

    def near() -> list[Tag]:
        found = survey.videos.with_ids(videos, F.MEDIA_ID) if survey.videos else []
        sources = [video.get(F.MEDIA_ID, "") for video in found]
        return find_tags(
            survey, {"$or": [{"_id": {"$in": images}}, {F.SOURCE: {"$in": sources}}]}, list(videos)
        )

    if not near():
        return []
    collect_survey_tags(survey)
    return near()


def _hold_back_runs(survey: Survey, tags: list[Tag]) -> list[Tag]:
    held: set[Tag] = set()
    for run, is_whole in _runs(survey, [tag for tag in tags if tag.kind == "frame"]):
        if not is_whole and len(run) < MANY_ANSWERS:
            continue
        name, video, first, last = run[0].name, run[0].sample, _ends(run[0])[0], _ends(run[-1])[1]
        waiting = UnconfirmedTag(
            key=f"{KEY_PREFIX}{video[F.MEDIA_ID]}/{name}/{first}",
            tag=name,
            at=now(),
            name=video[F.SOURCE_NAME],
            media_id=video[F.MEDIA_ID],
            frame_count=len(run),
            support=None if is_whole else [first, last],
        )
        survey.store.set(waiting.key, waiting.model_dump(mode="json"))
        held.update(run)
        # The same stroke of the tagger has reached the sightings there.
        alike = (t for t in tags if t.kind == "sighting" and t.name == name and t.sample is video)
        held.update(tag for tag in alike if _ends(tag)[0] <= last and first <= _ends(tag)[1])
    remove_tags(survey, held)
    return [tag for tag in tags if tag not in held]


def _runs(survey: Survey, tags: list[Tag]) -> Iterator[tuple[list[Tag], bool]]:
    """Tags on neighbouring scored frames, and whether those are all of their video's."""
    alike = defaultdict(list)
    for tag in sorted(tags, key=_ends):
        alike[tag.sample["_id"], tag.path, tag.name].append(tag)
    for (video_id, path, _), tagged in alike.items():
        assert survey.videos
        scored = survey.videos.frames_of(
            video_id, {path.removesuffix(".tags"): {"$ne": None}}, "frame_number"
        )
        place = {frame["frame_number"]: index for index, frame in enumerate(scored)}
        steps = [(place.get(_ends(tag)[0], -1) - index, tag) for index, tag in enumerate(tagged)]
        for _, group in groupby(steps, key=lambda pair: pair[0]):
            run = [tag for _, tag in group]
            yield run, len(run) == len(place) > 1


def _hold_back_sweeps(survey: Survey, tags: list[Tag]) -> list[Tag]:
    """Those that would replace many answers, or that landed on every picture or video."""
    alike: dict[tuple[str, str], dict[Subject, Tag]] = defaultdict(dict)
    for tag in tags:
        alike[tag.kind, tag.name][tag.subject] = tag
    held = set()
    for (kind, name), tagged in alike.items():
        replaces = replaced_by(survey, [(subject, MEANING[name]) for subject in tagged])
        table = {"picture": survey.images, "video": survey.videos}.get(kind)
        is_everything = len(tagged) > 1 and table and len(tagged) >= table.count(F.REAL)
        if replaces >= MANY_ANSWERS or (is_everything and (replaces or len(tagged) >= MANY_ANSWERS)):
            held.add((kind, name))
            for some in iter_batches(tagged.values(), _MOST_IN_ONE_RECORD):
                waiting = UnconfirmedTag(
                    key=f"{KEY_PREFIX}{ObjectId()}",
                    tag=name,
                    at=now(),
                    kind=kind,
                    images=[str(tag.subject) for tag in some if kind == "picture"],
                    many_stretches=[
                        (tag.sample[F.MEDIA_ID], tag.support) for tag in some if kind != "picture"
                    ],
                    replaces=replaces,
                )
                survey.store.set(waiting.key, waiting.model_dump(mode="json"))
    remove_tags(survey, (tag for tag in tags if (tag.kind, tag.name) in held))
    return [tag for tag in tags if (tag.kind, tag.name) not in held]


def _ends(tag: Tag) -> list[int]:
    return tag.support or []
