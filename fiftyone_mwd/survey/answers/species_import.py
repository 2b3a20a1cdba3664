"""The species and counts in imported labels."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import fiftyone as fo
import numpy as np
from numpy.typing import ArrayLike

from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.resolver.answers import Point, SpeciesAnswer
from fiftyone_mwd.resolver.species_list import Naming, SpeciesList
from fiftyone_mwd.survey.answers.importing import Imported
from fiftyone_mwd.survey.answers.species_words import SpeciesAnswers, contradicts, standing_words
from fiftyone_mwd.survey.footage.moments import Moment, Subject
from fiftyone_mwd.survey.store.records import Image
from fiftyone_mwd.survey.store.species_history import species_list, with_species
from fiftyone_mwd.survey.store.survey import Survey
from fiftyone_mwd.tables.labelled_files import verdict_of
from fiftyone_mwd.tables.species_labels import SpeciesLabel


def with_species_of(
    survey: Survey, labels: Sequence[Imported], *, as_species: bool, target: str | None
) -> tuple[list[Imported], SpeciesList]:
    """The labels with their species by key, and the list that holds those.

    A class or a box's label is a species if it is listed, or with `as_species`.
    A file lacks those that only other files have.
    """
    listed = species_list(survey)

    def is_a_species(name: str) -> bool:
        return bool(listed.find(name)) or (as_species and not _spells_a_verdict(name))

    named = [
        one.species or tuple(s for s in _named_by(one.label) if is_a_species(s.species)) for one in labels
    ]
    names = dict.fromkeys(label.species for own in named for label in own)
    new = [naming for naming in map(Naming.parse, names) if not listed.find(naming.name)]
    listed = with_species(survey, listed, new, target)
    keys = {name: listed.require(Naming.parse(name).name).key for name in names}
    absent = {key: SpeciesLabel(key, False) for key in keys.values()}

    def keyed(one: Imported, own: Sequence[SpeciesLabel]) -> Imported:
        has_shapes = isinstance(one.label, fo.Detections | fo.Polylines | fo.Keypoints | fo.Classifications)
        if not (own or (names and has_shapes)):
            return one  # an animal without a name may be of any species
        found = dict(absent)
        for label in (label for label in own if label.is_present):
            key = keys[label.species]
            if found[key].is_present and not (label.points and found[key].points):
                raise MwdError(f"{one.where}: {label.species} is given under two of its names")
            points = (*(found[key].points or ()), *(label.points or ())) or None
            found[key] = SpeciesLabel(key, True, len(points) if points else label.count, points)
        is_there = any(label.is_present for label in own)
        return replace(one, label="present" if is_there else one.label, species=tuple(found.values()))

    return list(map(keyed, labels, named)), listed


def new_species_answers(
    survey: Survey, given: Mapping[Subject, Sequence[SpeciesLabel]], *, overwrite: bool
) -> tuple[SpeciesAnswers, set[Subject]]:
    """What is not stored yet, and the subjects on which an earlier answer that says otherwise stands."""
    earlier = standing_words(survey, survey.images.plus(Image.species_history), given)
    answers, kept = defaultdict(list), set()
    for subject, labels in given.items():
        for label in labels:
            points = (
                None if isinstance(subject, Moment) else label.points
            )  # a video's do not say in which frame
            new = SpeciesAnswer(label.species, label.is_present, label.known_count or None, points)
            word = earlier.get(subject, {}).get(new.species)
            if word and contradicts(new, word.said) and not overwrite:
                kept.add(subject)
            elif not word or contradicts(new, word.said) or _says_more(new, word.said, overwrite):
                answers[subject].append(new)
    return dict(answers), kept


def _says_more(new: SpeciesAnswer, old: SpeciesAnswer, overwrite: bool) -> bool:
    has_other_points = new.points and new.points != old.points and (overwrite or not old.points)
    return bool((new.count and not old.count) or has_other_points or old.in_frame_only)


def _named_by(label: object) -> list[SpeciesLabel]:
    """Each box, outline or point is one animal."""
    points: dict[str, list[Point]] = defaultdict(list)
    if isinstance(label, fo.Classifications):
        return [
            SpeciesLabel(name, True) for name in {one.label for one in label.classifications if one.label}
        ]
    if isinstance(label, fo.Detections):
        for one in (one for one in label.detections if one.bounding_box):
            points[one.label].append(_middle(np.reshape(one.bounding_box, (2, 2)).cumsum(0)))
    elif isinstance(label, fo.Polylines):
        for one in (one for one in label.polylines if any(one.points)):
            points[one.label].append(_middle([point for shape in one.points for point in shape]))
    elif isinstance(label, fo.Keypoints):
        for one in label.keypoints:
            points[one.label] += [_middle([point]) for point in one.points if np.isfinite(point).all()]
    elif isinstance(label, str) and label:
        return [SpeciesLabel(label, True)]
    return [SpeciesLabel(name, True, len(own), tuple(own)) for name, own in points.items() if name and own]


def _middle(corners: ArrayLike) -> Point:
    x, y = np.asarray(corners).mean(0).clip(0, 1).tolist()
    return x, y


def _spells_a_verdict(name: str) -> bool:
    try:
        return bool(verdict_of(name))
    except MwdError:
        return False
