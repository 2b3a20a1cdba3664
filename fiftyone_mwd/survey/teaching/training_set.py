"""A survey's verdicts as examples to train on."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from fiftyone_mwd.deployments.sheet import DeploymentSheet
from fiftyone_mwd.progress import OnProgress
from fiftyone_mwd.survey.answers.resolver import Resolver
from fiftyone_mwd.survey.answers.species_resolver import SpeciesResolver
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
from fiftyone_mwd.tables.species_labels import SpeciesLabel
from fiftyone_mwd.training.examples import Example
from fiftyone_mwd.training.splits import require_enough


@dataclass(frozen=True)
class TrainingSet:
    examples: list[Example]
    unavailable: int
    """Reviewed pictures that are unreadable, or on a card that is not connected."""
    unsettled_tags: int


class Known:
    """The pictures that can teach, and what each says of any animal and of each species."""

    def __init__(self, survey: Survey) -> None:
        self.resolver = Resolver(survey)
        self._species = SpeciesResolver(survey, self.resolver)
        self._is_present = {image.key: image.label == "present" for image in self.resolver.judged}
        others = self._species.pictures if self._species.is_in_use else self.resolver.judged
        self.pictures = [image for image in others if image.key in self._is_present or self._labels(image)]

    def example(self, image: Image, key: str, path: Path, recording: str | None = None) -> Example:
        return Example(key, path, self._is_present.get(image.key), recording, species=self._labels(image))

    def _labels(self, image: Image) -> tuple[SpeciesLabel, ...]:
        """Under today's names, which go on the model's card."""
        answers, has_a_list = self._species, bool(self._species.listed.species)
        return tuple(
            SpeciesLabel(
                species.name if has_a_list else species.key, said.has_animal, said.count, said.points
            )
            for species, said in (answers.on_picture(image).items() if answers.is_in_use else ())
        )


def training_set(
    survey: Survey, within: Selection | None, report: OnProgress, sheet: DeploymentSheet | None = None
) -> TrainingSet:
    """The reviewed pictures, and the accepted negatives made from them."""
    tags = collect_survey_tags(survey)
    known = Known(survey)
    judged = pictures_in(survey, within, known.pictures)
    paths = picture_paths(survey, judged, report)
    recording = recordings_with_rigs(survey, deployments_of(survey, sheet))
    keep_pictures(survey, paths, report)
    examples = [
        known.example(image, image.media_id, paths[image.id], recording(image.recording))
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
    known = [Known(one) for one in (survey, *included) if one]
    examples = [one.example(image, "", Path()) for one in known for image in one.pictures]
    tagged = (
        [Example("", Path(), MEANING[tag.name] == "present") for tag in stored_tags(survey)] if survey else []
    )
    require_enough([*examples, *tagged])
