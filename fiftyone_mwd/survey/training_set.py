"""A survey's verdicts as examples to train on."""

from dataclasses import dataclass
from pathlib import Path

from fiftyone_mwd.deployments.sheet import DeploymentSheet
from fiftyone_mwd.progress import OnProgress
from fiftyone_mwd.survey import describing
from fiftyone_mwd.survey import fields as F
from fiftyone_mwd.survey.negatives import outlines_in
from fiftyone_mwd.survey.outcomes import label_of, one_per_picture, picture_truth
from fiftyone_mwd.survey.pictures import PICTURE_FACTS, keep_pictures, picture_paths
from fiftyone_mwd.survey.places import deployments_of
from fiftyone_mwd.survey.recordings import recordings_with_rigs
from fiftyone_mwd.survey.selection import Selection, pictures_in
from fiftyone_mwd.survey.survey import Survey
from fiftyone_mwd.survey.tags import collect_survey_tags
from fiftyone_mwd.survey.verdicts import remove_unfounded_negatives
from fiftyone_mwd.training.examples import Example
from fiftyone_mwd.training.splits import require_enough


@dataclass(frozen=True)
class TrainingSet:
    examples: list[Example]
    unavailable: int
    """Reviewed pictures that are unreadable, or on a card that is not connected."""
    unsettled_tags: int


def training_set(
    survey: Survey, within: Selection | None, report: OnProgress, sheet: DeploymentSheet | None = None
) -> TrainingSet:
    """The reviewed pictures, and the accepted negatives made from them."""
    tags = collect_survey_tags(survey)
    remove_unfounded_negatives(survey)
    describing.describe(
        survey,
        survey.images,
        [s["_id"] for s in survey.images.find(F.REVIEWED, "_id")],
        previews=True,
        report=report,
    )
    facts = (*PICTURE_FACTS, F.VERDICT, F.RECORDING)
    reviewed = one_per_picture(pictures_in(survey, within, F.REVIEWED, *facts))
    usable = [sample for sample in reviewed if picture_truth(sample) is not None]
    paths = picture_paths(survey, usable, report)
    keep_pictures(survey, paths, report)
    recording = recordings_with_rigs(survey, deployments_of(survey, sheet))
    examples = {
        s[F.MEDIA_ID]: Example(
            s[F.MEDIA_ID], paths[s["_id"]], bool(picture_truth(s)), recording(s.get(F.RECORDING))
        )
        for s in usable
        if s["_id"] in paths
    }
    negatives = [
        n for n in survey.images.find({F.ORIGIN: "negative"}, *facts, F.REGIONS) if label_of(n) == "empty"
    ]
    negative_paths = picture_paths(survey, negatives, report)
    blurred = [
        Example(
            n[F.MEDIA_ID],
            negative_paths[n["_id"]],
            source=n[F.SOURCE],
            animals=tuple(outlines_in(n.get(F.REGIONS))),
        )
        for n in negatives
        if n["_id"] in negative_paths and n[F.SOURCE] in examples and examples[n[F.SOURCE]].present
    ]
    return TrainingSet([*examples.values(), *blurred], len(usable) - len(examples), tags.unsettled)


def require_enough_verdicts(survey: Survey | None) -> None:
    """A quick check for forms, which says what to label next."""
    if survey:
        collect_survey_tags(survey)
    reviewed = survey.images.find(F.REVIEWED, F.VERDICT) if survey else ()
    truths = [truth for sample in reviewed if (truth := picture_truth(sample)) is not None]
    require_enough([Example("", Path(), truth) for truth in truths])
