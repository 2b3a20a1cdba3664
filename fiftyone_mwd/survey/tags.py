"""Turning FN and FP tags from the App's own tagger into verdicts."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from bson import ObjectId

from fiftyone_mwd.errors import plural
from fiftyone_mwd.labelled_files import Verdict
from fiftyone_mwd.survey import fields as F
from fiftyone_mwd.survey import frames
from fiftyone_mwd.survey.pulling import Moment, span_moment
from fiftyone_mwd.survey.survey import Samples, Survey
from fiftyone_mwd.survey.table import Document
from fiftyone_mwd.survey.verdicts import Subject, record

_MEANING: dict[str, Verdict] = {"FN": "present", "FP": "empty"}
_SPELLINGS = [first + second for tag in _MEANING for first in "Ff" for second in (tag[1], tag[1].lower())]
_TAGGED = {"$in": _SPELLINGS}
_UNCONFIRMED = "unconfirmed:"
_MOST_FRAMES_TAGGED_ONE_BY_ONE = 4


@dataclass(frozen=True)
class UnconfirmedTag:
    """With no label selected, the App's tagger tags every frame in view, which is rarely what was meant."""

    key: str
    tag: str
    name: str
    media_id: str
    frame_count: int
    support: list[int] | None
    """The first and last frame number, or None for the whole video."""

    def __str__(self) -> str:
        return (
            f"{self.tag} on {'' if self.support else 'all '}{self.frame_count:,} scored frames of {self.name}"
        )


@dataclass
class TagResult:
    verdicts: int = 0
    contradictory: int = 0
    """Tagged both FN and FP, and so left as they are."""
    unconfirmed: list[UnconfirmedTag] = field(default_factory=list)

    def __str__(self) -> str:
        sentences = [f"Made {plural(self.verdicts, 'verdict')}."]
        if self.contradictory:
            sentences.append(f"{self.contradictory:,} tagged both FN and FP were left as they are.")
        if self.unconfirmed:
            sentences.append(
                f"{plural(len(self.unconfirmed), 'tag')} on a run of frames must be confirmed: run this again."
            )
        return " ".join(sentences)


def collect_tags(samples: Samples, *, confirm: bool | None = None, by: str | None = None) -> TagResult:
    """Turns FN and FP tags into verdicts, and removes the tags. Scoring, training and evaluation do this too.

    Tags that landed on a whole run of frames wait: `confirm=True` makes each one verdict on that
    stretch of video, and `confirm=False` discards them.
    """
    survey = Survey.of(samples)
    result = collect_survey_tags(survey, by=by)
    if confirm is not None:
        result.verdicts += sum(
            settle(survey, waiting, confirm=confirm, by=by) for waiting in result.unconfirmed
        )
        result.unconfirmed = unconfirmed_tags(survey)
    return result


def collect_survey_tags(survey: Survey, *, by: str | None = None) -> TagResult:
    result = collect_video_tags(survey, None, by=by)
    paths = [
        "tags",
        f"{F.VERDICT}.tags",
        *(f"{F.OutputFields(name).heatmap}.tags" for name in survey.outputs()),
    ]
    with survey.work.briefly("tags"):
        tagged = list(survey.images.find({"$or": [{path: _TAGGED} for path in paths]}, *paths))
        meanings = {
            sample["_id"]: _meanings(tag for path in paths for tag in _at(sample, path)) for sample in tagged
        }
        clear = [sample for sample in tagged if len(meanings[sample["_id"]]) == 1]
        if clear:
            result.verdicts += record(
                survey, [(s["_id"], min(meanings[s["_id"]])) for s in clear], by=by, via="tag"
            ).count
        survey.images.modify(
            [({"_id": s["_id"]}, {"$pullAll": {p: _SPELLINGS for p in paths if _at(s, p)}}) for s in clear]
        )
    result.contradictory += len(tagged) - len(clear)
    result.unconfirmed = unconfirmed_tags(survey)
    return result


def collect_video_tags(survey: Survey, ids: Sequence[ObjectId] | None, *, by: str | None = None) -> TagResult:
    """From some videos or all. A tag is removed only after its verdict is stored."""
    result, videos = TagResult(), survey.videos
    if videos is None:
        return result
    with survey.work.briefly("tags"):
        for name in survey.outputs() or [F.DEFAULT_FIELD]:
            fields, tagged_frames = F.OutputFields(name), defaultdict(list)
            for frame in (
                videos.frames_with_tags(fields.heatmap, "frame_number", F.SECONDS)
                if survey.output(name)
                else ()
            ):
                if _meanings(frame[fields.heatmap]["tags"]):
                    tagged_frames[frame["_sample_id"]].append(frame)
            tagged = [
                {"tags": _TAGGED},
                {f"{fields.sightings}.detections.tags": _TAGGED},
                {"_id": {"$in": list(tagged_frames)}},
            ]
            where: Document = {"$or": tagged, F.BROWSER_READY: {"$ne": None}} | (
                {} if ids is None else {"_id": {"$in": list(ids)}}
            )
            for video in list(videos.find(where, *frames.VIDEO_FACTS, "tags", fields.sightings)):
                _collect_from(survey, video, tagged_frames[video["_id"]], fields, result, by)
    return result


def _collect_from(
    survey: Survey,
    video: Document,
    tagged: list[Document],
    fields: F.OutputFields,
    result: TagResult,
    by: str | None,
) -> None:
    assert survey.videos
    scored = [
        f["frame_number"]
        for f in survey.videos.frames_of(video["_id"], {fields.prob: {"$ne": None}}, "frame_number")
    ]
    position = {number: index for index, number in enumerate(scored)}
    meanings: dict[Subject, set[Verdict]] = defaultdict(set)
    holders: dict[Subject, Document] = {}
    swept: list[tuple[Verdict, int, int]] = []
    swept_frames: dict[str, list[Document]] = defaultdict(list)
    for tag, verdict in _MEANING.items():
        alike = sorted(
            (f for f in tagged if verdict in _meanings(f[fields.heatmap]["tags"])),
            key=lambda f: f["frame_number"],
        )
        for run in _runs(alike, position):
            whole = len(run) == len(scored) > 1
            if whole or len(run) > _MOST_FRAMES_TAGGED_ONE_BY_ONE:
                support = [run[0]["frame_number"], run[-1]["frame_number"]]
                key = f"{_UNCONFIRMED}{video[F.MEDIA_ID]}/{tag}/{support[0]}"
                waiting = UnconfirmedTag(
                    key, tag, video[F.SOURCE_NAME], video[F.MEDIA_ID], len(run), None if whole else support
                )
                survey.store.set(key, vars(waiting))
                swept.append((verdict, support[0], support[1]))
                swept_frames[tag] += run
            else:
                for frame in run:
                    moment = Moment(video["_id"], frame[F.SECONDS])
                    meanings[moment].add(verdict)
                    holders[moment] = frame
    untag: Document = {}
    for index, sighting in enumerate((video.get(fields.sightings) or {}).get("detections", [])):
        first, last = sighting["support"]
        said = _meanings(sighting.get("tags"))
        own = said - {verdict for verdict, start, end in swept if start <= last and first <= end}
        if own:
            meanings[span_moment(survey, video, fields, sighting["support"])] = own
        if said and len(own) < 2:
            untag[f"{fields.sightings}.detections.{index}.tags"] = _SPELLINGS
    if said := _meanings(video.get("tags")):
        meanings[span_moment(survey, video, fields)] = said
        untag |= {"tags": _SPELLINGS} if len(said) == 1 else {}

    clear = {subject: min(said) for subject, said in meanings.items() if len(said) == 1}
    result.contradictory += len(meanings) - len(clear)
    result.verdicts += record(survey, list(clear.items()), by=by, via="tag").count if clear else 0
    survey.videos.untag_frames(
        [holders[subject] for subject in clear if subject in holders], fields.heatmap, _SPELLINGS
    )
    for tag, run in swept_frames.items():
        survey.videos.untag_frames(
            run, fields.heatmap, [spelling for spelling in _SPELLINGS if spelling.upper() == tag]
        )
    survey.videos.modify([({"_id": video["_id"]}, {"$pullAll": untag})] if untag else [])


def unconfirmed_tags(survey: Survey) -> list[UnconfirmedTag]:
    return [
        UnconfirmedTag(**survey.store.get(key))
        for key in sorted(survey.store.list_keys())
        if key.startswith(_UNCONFIRMED)
    ]


def settle(survey: Survey, waiting: UnconfirmedTag, *, confirm: bool, by: str | None = None) -> int:
    """Returns how many verdicts that made. A tag on a video that is no longer in the survey waits on."""
    video = (
        survey.videos.first({F.MEDIA_ID: waiting.media_id}, *frames.VIDEO_FACTS) if survey.videos else None
    )
    if confirm and video:
        moment = span_moment(survey, video, F.OutputFields(), waiting.support)
        record(survey, [(moment, _MEANING[waiting.tag])], by=by, via="tag")
    if video or not confirm:
        survey.store.delete(waiting.key)
    return int(bool(confirm and video))


def _runs(tagged: Sequence[Document], position: dict[int, int]) -> list[list[Document]]:
    runs: list[list[Document]] = []
    for frame in tagged:
        if (
            runs
            and position.get(frame["frame_number"], -2) == position.get(runs[-1][-1]["frame_number"], -2) + 1
        ):
            runs[-1].append(frame)
        else:
            runs.append([frame])
    return runs


def _meanings(tags: Iterable[str] | None) -> set[Verdict]:
    return {_MEANING[tag.upper()] for tag in tags or () if tag.upper() in _MEANING}


def _at(sample: Document, path: str) -> list[str]:
    label, _, _ = path.rpartition(".")
    return ((sample.get(label) or {}) if label else sample).get("tags") or []
