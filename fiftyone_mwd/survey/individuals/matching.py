"""The `match` verb: suggestions of which known animal each picture shows."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from bson import ObjectId

from fiftyone_mwd.errors import UnreadableMedia, plural
from fiftyone_mwd.files import Folder
from fiftyone_mwd.identity import Candidate, Identification, Method, tables
from fiftyone_mwd.identity.cache import FORMAT, digest, photo_key
from fiftyone_mwd.identity.records import Point
from fiftyone_mwd.progress import OnProgress, counted, silent
from fiftyone_mwd.survey.footage.pictures import keep_pictures
from fiftyone_mwd.survey.footage.preparing import prepare
from fiftyone_mwd.survey.individuals.choosing import choose_queries
from fiftyone_mwd.survey.individuals.photos import (
    MatchSettings,
    Photos,
    catalogue_key,
    given_place,
    require_boxes,
    require_part_boxes,
)
from fiftyone_mwd.survey.individuals.similarity_index import register_index
from fiftyone_mwd.survey.store import queries as Q
from fiftyone_mwd.survey.store.datasets import Samples, as_collection
from fiftyone_mwd.survey.store.labels import Match, Matches
from fiftyone_mwd.survey.store.opening import open_survey
from fiftyone_mwd.survey.store.records import Image
from fiftyone_mwd.survey.store.schema import declare_identity
from fiftyone_mwd.survey.store.survey import Survey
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
    part: str | None = None,
    part_field: str | None = None,
    acceptance: float = 0.8,
    ratio_threshold: float = 0.9,
    csv: Folder | None = None,
    progress: OnProgress = silent,
) -> MatchResult:
    """Ranks the survey's named individuals for stills and sightings; with no names, proposes groups.

    It never writes a name. `region_field` holds your own boxes. Repeating the call resumes it.
    `part_field` holds boxes that teach parts, by their labels. `part` compares one part alone.
    """
    if destination := (None if csv is None else Path(csv).expanduser()):
        require_replaceable(destination, tables.COLUMNS)
    settings = MatchSettings(
        method=method,
        acceptance=acceptance,
        ratio_threshold=ratio_threshold,
        region_field=region_field,
        part=part,
        part_field=part_field,
    )
    result = _run(samples, settings, low_scores=low_scores, is_new_run=True, report=progress)
    if destination:
        tables.write_answers(result.answers, destination)
    return result


def match_again(samples: Samples, *, progress: OnProgress = silent) -> MatchResult:
    """Matches a few pictures against today's names, with the last run's method and calibration."""
    settings = MatchSettings.last_used(open_survey(samples))
    return _run(samples, settings, low_scores=False, is_new_run=False, report=progress)


def _run(
    samples: Samples, settings: MatchSettings, *, low_scores: bool, is_new_run: bool, report: OnProgress
) -> MatchResult:
    collection = as_collection(samples)
    survey, _ = prepare(collection, report)
    require_boxes(survey, settings.region_field)
    if is_new_run:
        require_part_boxes(survey, settings)
    settings.catalogue(survey, [], report)  # refuses bad settings before the long work
    declare_identity(survey)
    with survey.work.exclusive("matching"):
        queries = choose_queries(survey, collection, low_scores=low_scores, report=report)
        for image in queries.dismissed:
            image.drop_suggestions()
        survey.images.save(queries.dismissed)
        asked = settings.photos(survey, queries.ids, report)
        known = settings.named_photos(survey, report)
        keep_pictures(survey, [*known.photos, *asked.photos], report)
        asked.problems[:0] = [*queries.problems, *known.problems]
        has_names = bool(known.photos or known.problems)
        answers = _identify(survey, settings, known, asked, report) if has_names else []
        groups = _group(survey, settings, asked, report) if is_new_run and not has_names else []
        register_index(survey)
        if settings.part:
            register_index(survey, settings.part)
    problems = tuple(dict.fromkeys(asked.problems))
    return MatchResult(tuple(answers), tuple(groups), queries.low_scores, problems)


def _identify(
    survey: Survey, settings: MatchSettings, known: Photos, asked: Photos, report: OnProgress
) -> list[tables.QueryResult]:
    names, met = survey.images.names_by_photo(), catalogue_key(survey)
    photos = known.photos.values()
    entries = sorted(digest([photo_key(p), p.individual, str(p.date), p.group]) for p in photos)
    catalogue = settings.catalogue(survey, known.photos.values(), report)
    settings = settings.model_copy(update={"calibration": catalogue.calibration, "format": FORMAT})
    settings.remember(survey)
    run, answered = digest([catalogue.parts_key, settings.model_dump(mode="json"), entries]), []
    for key, photo in counted(asked.photos.items(), report, "Matching", unit="photos"):
        image = asked.images[key]
        ruled_out = sorted({names[other] for other in image.not_same if other in names})
        basis = {"catalogue": met, "given": given_place(image)}
        own_run = digest([run, photo_key(photo), ruled_out, basis])
        if image.match_run != own_run:
            try:
                found = catalogue.identify(photo, top=_CANDIDATES + len(ruled_out))
            except UnreadableMedia as error:
                asked.problems.append(f"{photo.path}: {error}")
                continue
            _take_suggestions(image, found, ruled_out, basis)
            image.match_run = own_run
            survey.images.save([image])
        answered.append(key)
    asked.problems += map(str, catalogue.unreadable)
    return list(map(_result_of, survey.images.plus(Image.matches).with_ids(answered)))


def _group(
    survey: Survey, settings: MatchSettings, asked: Photos, report: OnProgress
) -> list[tuple[str, ...]]:
    catalogue = settings.catalogue(survey, asked.photos.values(), report)
    number_of = {photo: number for number, group in enumerate(catalogue.propose_groups()) for photo in group}
    asked.problems += map(str, catalogue.unreadable)
    groups: dict[int, list[ObjectId]] = {}
    for key, photo in asked.photos.items():
        if photo in number_of:
            groups.setdefault(number_of[photo], []).append(key)
    # Groups proposed earlier for other pictures keep their numbers.
    others = survey.images.only(Image.match_group).find(Q.has(Image.match_group))
    first = 1 + max((image.match_group or 0 for image in others if image.id not in asked.photos), default=0)
    for number, keys in groups.items():
        for image in (asked.images[key] for key in keys):
            image.drop_suggestions()
            image.match_group, image.match_run = first + number, "grouped"
    survey.images.save(asked.images.values())
    settings.remember(survey)
    return [tuple(map(str, groups[number])) for number in sorted(groups)]


def _take_suggestions(
    image: Image, found: Identification, ruled_out: Collection[str], basis: dict[str, str]
) -> None:
    """Individuals that a person ruled out go last."""
    ranked = sorted(found.candidates, key=lambda candidate: candidate.individual in ruled_out)
    overruled = bool(ranked) and found.candidates[0].individual in ruled_out
    place = {"region": found.region, "direction": found.direction, "many": found.many}
    image.matches = Matches.model_validate(place | basis | {"classifications": list(map(_match_of, ranked))})
    image.match_ratio = 1.0 if overruled else round(found.ratio, 6)
    image.decision = "unsure" if overruled and found.decision == "match" else found.decision


def _match_of(candidate: Candidate) -> Match:
    return Match(
        label=candidate.individual,
        score=round(candidate.score, 6),
        photo=candidate.photo.id,
        region=list(candidate.evidence.candidate_region),
        part=candidate.evidence.part,
        query_region=list(candidate.evidence.query_region),
        query_points=_flat(candidate.evidence.query_points),
        points=_flat(candidate.evidence.candidate_points),
    )


def _flat(points: Sequence[Point]) -> list[float]:
    return [round(part, 4) for point in points[:_POINTS_KEPT] for part in point]


def _result_of(image: Image) -> tables.QueryResult:
    file = f"{image.name}@{image.seconds:.2f}" if image.origin == "frame" else image.filepath
    ranking = tuple((match.label, match.score) for match in image.candidates[:_CANDIDATES])
    return tables.QueryResult(file, image.decision or "unsure", ranking)
