"""The `match` verb: suggestions of which known animal each picture shows."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from bson import ObjectId

from fiftyone_mwd.errors import UnreadableMedia, plural
from fiftyone_mwd.identity import Candidate, Identification, Method, tables
from fiftyone_mwd.identity.cache import FORMAT, digest, photo_key
from fiftyone_mwd.identity.records import Point
from fiftyone_mwd.progress import OnProgress, counted, silent
from fiftyone_mwd.survey import fields as F
from fiftyone_mwd.survey import identity_fields as ID
from fiftyone_mwd.survey.identity_index import register_index
from fiftyone_mwd.survey.identity_photos import (
    MatchSettings,
    Photos,
    named_ids,
    photos_of,
    require_boxes,
)
from fiftyone_mwd.survey.identity_queries import Queries, choose_queries
from fiftyone_mwd.survey.pictures import keep_pictures
from fiftyone_mwd.survey.survey import Folder, Samples, Survey, as_collection
from fiftyone_mwd.survey.table import Document
from fiftyone_mwd.tables.sheets import require_replaceable

_CANDIDATES = 5
_POINTS_KEPT = 40


@dataclass(frozen=True)
class MatchResult:
    answers: tuple[tables.QueryResult, ...] = ()
    groups: tuple[tuple[str, ...], ...] = ()
    """In a survey without names: the sample ids of each proposed group, the largest first."""
    low_scores: int = 0
    """Stills that were passed over for their low score."""
    problems: tuple[str, ...] = ()
    """The files that could not be used, each with its reason."""

    def __str__(self) -> str:
        if self.groups:
            photos = plural(sum(map(len, self.groups)), "photo")
            parts = [f"There are no names yet. Put {photos} into {plural(len(self.groups), 'group')}."]
        else:
            parts = [tables.summary(self.answers) if self.answers else "No unnamed animal is waiting."]
        if self.low_scores:
            stills = plural(self.low_scores, "still")
            parts.append(
                f"Passed over {stills} with a low score: mark any present, or ask for low scores too."
            )
        if self.problems:
            parts.append(f"{plural(len(self.problems), 'file')} could not be used.")
        return " ".join(parts)


def match(
    samples: Samples,
    *,
    method: Method = "fused",
    low_scores: bool = False,
    region_field: str | None = None,
    acceptance: float = 0.8,
    ratio_threshold: float = 0.9,
    csv: Folder | None = None,
    progress: OnProgress = silent,
) -> MatchResult:
    """Ranks the survey's named individuals for stills and sightings; with no names, proposes groups.

    It never writes a name. `region_field` holds your own boxes. Repeating the call resumes it.
    """
    target = None if csv is None else Path(csv).expanduser()
    if target:
        require_replaceable(target, tables.COLUMNS)
    settings = MatchSettings(
        method=method, acceptance=acceptance, ratio_threshold=ratio_threshold, region_field=region_field
    )
    result = _run(samples, settings, low_scores=low_scores, may_group=True, report=progress)
    if target:
        tables.write_answers(result.answers, target)
    return result


def match_again(samples: Samples, *, progress: OnProgress = silent) -> MatchResult:
    """Matches a few pictures against today's names, with the last run's method and calibration."""
    settings = MatchSettings.last_used(Survey.of(samples))
    return _run(samples, settings, low_scores=False, may_group=False, report=progress)


def _run(
    samples: Samples, settings: MatchSettings, *, low_scores: bool, may_group: bool, report: OnProgress
) -> MatchResult:
    collection = as_collection(samples)
    survey = Survey.of(collection)
    settings.catalogue(survey, [])  # refuses bad settings before any work is done
    require_boxes(survey, settings.region_field)
    ID.declare(survey)
    with survey.work.alone("matching"):
        queries = choose_queries(survey, collection, low_scores=low_scores, report=report)
        survey.images.update({key: dict.fromkeys(ID.SUGGESTIONS) for key in queries.dismissed})
        asked = photos_of(survey, queries.ids, settings.region_field, report)
        queries.problems += asked.problems
        named = named_ids(survey)
        keep_pictures(survey, [*named, *asked.photos], report)
        if named:
            known = photos_of(survey, named, settings.region_field, report)
            queries.problems += known.problems
            answers, groups = _identify(survey, settings, known, asked, queries, report), []
        else:
            answers, groups = [], _group(survey, settings, asked, queries, report) if may_group else []
        register_index(survey)
    return MatchResult(
        tuple(answers), tuple(groups), queries.low_scores, tuple(dict.fromkeys(queries.problems))
    )


def _identify(
    survey: Survey,
    settings: MatchSettings,
    known: Photos,
    asked: Photos,
    queries: Queries,
    report: OnProgress,
) -> list[tables.QueryResult]:
    names, met = ID.names_by_photo(survey), ID.catalogue_key(survey)
    entries = sorted(
        digest([photo_key(p), p.individual, str(p.date), p.group]) for p in known.photos.values()
    )
    catalogue = settings.catalogue(survey, known.photos.values(), report)
    settings = settings.model_copy(update={"calibration": catalogue.calibration})
    settings.remember(survey)
    run, answered = digest([FORMAT, settings.model_dump(mode="json"), entries]), []
    for key, photo in counted(asked.photos.items(), report, "Matching", unit="photos"):
        sample = asked.samples[key]
        ruled_out = sorted({names[other] for other in sample.get(ID.NOT_SAME) or () if other in names})
        basis = {"catalogue": met, "given": ID.location_of(sample)}
        own_run = digest([run, photo_key(photo), ruled_out, basis])
        if sample.get(ID.RUN) != own_run:
            try:
                found = catalogue.identify(photo, top=_CANDIDATES + len(ruled_out))
            except UnreadableMedia as error:
                queries.problems.append(f"{photo.path}: {error}")
                continue
            survey.images.update({key: _suggestions(found, ruled_out, basis) | {ID.RUN: own_run}})
        answered.append(key)
    queries.problems += map(str, catalogue.unreadable)
    wanted = ("filepath", F.ORIGIN, F.SOURCE_NAME, F.SECONDS, ID.DECISION, ID.MATCHES)
    return list(map(_answer, survey.images.with_ids(answered, *wanted)))


def _group(
    survey: Survey, settings: MatchSettings, asked: Photos, queries: Queries, report: OnProgress
) -> list[tuple[str, ...]]:
    catalogue = settings.catalogue(survey, asked.photos.values(), report)
    number_of = {photo: number for number, group in enumerate(catalogue.propose_groups()) for photo in group}
    queries.problems += map(str, catalogue.unreadable)
    groups: dict[int, list[ObjectId]] = {}
    for key, photo in asked.photos.items():
        if photo in number_of:
            groups.setdefault(number_of[photo], []).append(key)
    # Groups proposed earlier for other pictures keep their numbers.
    others = survey.images.find({ID.GROUP: {"$ne": None}}, ID.GROUP)
    first = 1 + max((s[ID.GROUP] for s in others if s["_id"] not in asked.photos), default=0)
    survey.images.update(
        {
            key: dict.fromkeys(ID.SUGGESTIONS) | {ID.GROUP: first + number, ID.RUN: "grouped"}
            for number, keys in groups.items()
            for key in keys
        }
    )
    settings.remember(survey)
    return [tuple(map(str, groups[number])) for number in sorted(groups)]


def _suggestions(found: Identification, ruled_out: Collection[str], basis: Document) -> Document:
    """Individuals that a person ruled out go last. By `basis` the panel tells when these are out of date."""
    ranked = sorted(found.candidates, key=lambda candidate: candidate.individual in ruled_out)
    overruled = bool(ranked) and found.candidates[0].individual in ruled_out
    return {
        ID.MATCHES: {
            "_cls": "Classifications",
            "classifications": list(map(_classification, ranked)),
            "region": list(found.region),
            "direction": found.direction,
            "many": found.many,
            **basis,
        },
        ID.RATIO: 1.0 if overruled else round(found.ratio, 6),
        ID.DECISION: "unsure" if overruled and found.decision == "match" else found.decision,
    }


def _classification(candidate: Candidate) -> Document:
    evidence = candidate.evidence
    return {
        "_id": ObjectId(),
        "_cls": "Classification",
        "tags": [],
        "label": candidate.individual,
        "score": round(candidate.score, 6),
        "photo": candidate.photo.id,
        "region": list(evidence.candidate_region),
        "query_points": _flat(evidence.query_points),
        "points": _flat(evidence.candidate_points),
    }


def _flat(points: Sequence[Point]) -> list[float]:
    return [round(part, 4) for point in points[:_POINTS_KEPT] for part in point]


def _answer(sample: Document) -> tables.QueryResult:
    is_frame = sample.get(F.ORIGIN) == "frame"
    file = f"{sample[F.SOURCE_NAME]}@{sample[F.SECONDS]:.2f}" if is_frame else sample["filepath"]
    ranking = tuple((one["label"], one["score"]) for one in ID.candidates_of(sample)[:_CANDIDATES])
    return tables.QueryResult(file, sample[ID.DECISION], ranking)
