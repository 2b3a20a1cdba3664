"""A survey's verdicts as examples to train on."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from fiftyone_mwd.deployments.sheet import DeploymentSheet
from fiftyone_mwd.progress import OnProgress
from fiftyone_mwd.survey.answers.resolver import Resolver
from fiftyone_mwd.survey.answers.tag_finding import MEANING, stored_tags
from fiftyone_mwd.survey.answers.tags import collect_survey_tags
from fiftyone_mwd.survey.footage.pictures import keep_pictures, picture_paths
from fiftyone_mwd.survey.footage.places import deployments_of
from fiftyone_mwd.survey.footage.recordings import recordings_with_rigs
from fiftyone_mwd.survey.store import queries as Q
from fiftyone_mwd.survey.store.records import Image
from fiftyone_mwd.survey.store.selection import pictures_in
from fiftyone_mwd.survey.store.survey import Survey
from fiftyone_mwd.survey.store.table import Selection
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
    judged = pictures_in(survey, within, Resolver(survey).judged)
    paths = picture_paths(survey, judged, report)
    recording = recordings_with_rigs(survey, deployments_of(survey, sheet))
    keep_pictures(survey, paths, report)
    examples = [
        Example(image.media_id, paths[image.id], image.label == "present", recording(image.recording))
        for image in sorted(judged, key=lambda image: image.id)
        if image.id in paths
    ]
    blurred = blurred_negatives(survey, [example.key for example in examples if example.present])
    return TrainingSet(examples + blurred, len(judged) - len(examples), tags.unsettled)


def blurred_negatives(survey: Survey, sources: Iterable[str]) -> list[Example]:
    """The accepted ones that were made from these media ids."""
    accepted = survey.images.plus(Image.regions).having(
        Image.source, sources, Q.NEGATIVES & Q.marked("empty")
    )
    negatives = (negative for negative in accepted if negative.path.exists())
    return [Example(one.media_id, one.path, source=one.source, animals=one.regions) for one in negatives]


def require_enough_verdicts(survey: Survey | None, included: Sequence[Survey] = ()) -> None:
    """A quick check for forms, which says what to label next. Tags count, as training will collect them."""
    labels = [image.label for image in Resolver(survey).judged] if survey else []
    labels += [MEANING[tag.name] for tag in stored_tags(survey)] if survey else []
    labels += [image.label for other in included for image in Resolver(other).judged]
    require_enough([Example("", Path(), label == "present") for label in labels])
