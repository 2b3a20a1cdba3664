"""How well a method does on a survey's own catalogue, and pictures of what it sees."""

from dataclasses import dataclass
from pathlib import Path

from fiftyone_mwd.errors import MwdError, plural
from fiftyone_mwd.files import new_target
from fiftyone_mwd.identity import Evaluation, Method, Split, hog_picture, match_picture, tables
from fiftyone_mwd.media.stills import write_jpeg
from fiftyone_mwd.progress import OnProgress, counted, silent
from fiftyone_mwd.survey import fields as F
from fiftyone_mwd.survey import identity_fields as ID
from fiftyone_mwd.survey.identity_photos import MatchSettings, descriptor_folder, named_ids, photos_of
from fiftyone_mwd.survey.selection import narrowed, pictures_in
from fiftyone_mwd.survey.survey import Folder, Samples, Survey, as_collection


@dataclass(frozen=True)
class MatchEvaluation(Evaluation):
    problems: tuple[str, ...] = ()
    """The photos that were left out, each with its reason."""

    def __str__(self) -> str:
        left_out = f" {plural(len(self.problems), 'photo')} could not be read." if self.problems else ""
        return (
            f"Of {plural(self.top(1).total, 'photo')} of animals seen on another occasion: "
            f"top-1 {self.top(1)}, top-5 {self.top(5)}, named rightly {self.named_rightly()}, "
            f"named wrongly {self.named_wrongly()}. "
            f"Strangers called a match: {self.called('match', known=False)}.{left_out}"
        )


def evaluate_matching(
    samples: Samples,
    *,
    method: Method = "fused",
    folds: int = 5,
    split: Split = "occasion",
    acceptance: float = 0.8,
    ratio_threshold: float = 0.9,
    out: Folder | None = None,
    progress: OnProgress = silent,
) -> MatchEvaluation:
    """Cross-validates the named photos among `samples`. `out`, a new folder, gets roc.csv and confusion.csv."""
    collection = as_collection(samples)
    survey = Survey.of(collection)
    ids = [sample["_id"] for sample in pictures_in(survey, narrowed(survey, collection), ID.NAMED)]
    if not ids:
        raise MwdError("Only named photos can be evaluated, and there are none here.")
    known = photos_of(survey, ids, MatchSettings.last_used(survey).region_field, progress)

    def evaluated() -> MatchEvaluation:
        settings = MatchSettings(method=method, acceptance=acceptance, ratio_threshold=ratio_threshold)
        catalogue = settings.catalogue(survey, known.photos.values(), progress)
        trials = catalogue.evaluate(folds=folds, split=split).trials
        return MatchEvaluation(trials, (*known.problems, *map(str, catalogue.unreadable)))

    if out is None:
        return evaluated()
    with new_target(Path(out).expanduser().absolute(), folder=True) as draft:
        evaluation = evaluated()
        tables.write_evaluation(evaluation, draft)
    return evaluation


def draw_matches(samples: Samples, out: Folder, *, progress: OnProgress = silent) -> list[Path]:
    """Fills a new folder: for each matched picture, its keypoint matches with the best candidate, and its HOG cells."""
    collection, folder = as_collection(samples), Path(out).expanduser().absolute()
    survey = Survey.of(collection)
    matched = pictures_in(survey, narrowed(survey, collection), {**F.REAL, ID.DECISION: {"$ne": None}})
    if not matched:
        raise MwdError("None of these pictures has been matched against a name. Run match first.")
    settings = MatchSettings.last_used(survey)
    asked = photos_of(survey, [sample["_id"] for sample in matched], settings.region_field, progress)
    known = photos_of(survey, named_ids(survey), settings.region_field, progress)
    with new_target(folder, folder=True) as draft:
        catalogue = settings.catalogue(survey, known.photos.values(), progress)
        for key, photo in counted(asked.photos.items(), progress, "Drawing", unit="photos"):
            stem = f"{Path(asked.samples[key]['filepath']).stem}-{key}"
            write_jpeg(hog_picture(photo, cache=descriptor_folder(survey)), draft / f"{stem}-hog.jpg")
            for best in catalogue.identify(photo, top=1).candidates:
                write_jpeg(match_picture(photo, best), draft / f"{stem}-match.jpg")
    return sorted(folder.iterdir())
