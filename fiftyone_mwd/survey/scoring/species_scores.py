"""Each species' probability and count in a survey's frames and stills, from the index."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from bson import ObjectId
from scipy.special import expit, logit

from fiftyone_mwd.array_cache import Arrays
from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.model.encoder import Descriptions
from fiftyone_mwd.model.folder import Model
from fiftyone_mwd.resolver.species_list import THE_ANIMAL, Naming, Species
from fiftyone_mwd.scoring.index import Index
from fiftyone_mwd.survey.store.active_model import ActiveModel, HeadOfSpecies
from fiftyone_mwd.survey.store.records import File, Image, Video
from fiftyone_mwd.survey.store.schema import declare_species
from fiftyone_mwd.survey.store.scores import MAIN_SCORES, ScoreFields
from fiftyone_mwd.survey.store.species_history import SPECIES_KEY, species_list, with_species
from fiftyone_mwd.survey.store.survey import Survey

_DECIMALS = 4


@dataclass(frozen=True)
class Curves:
    """Of one file: frames × the model's heads. A still is one frame."""

    seconds: np.ndarray
    probabilities: np.ndarray
    counts: np.ndarray


@dataclass(frozen=True)
class SpeciesCurve:
    seconds: np.ndarray
    probabilities: np.ndarray
    counts: np.ndarray
    """From a head that was taught no counts, these only rank the frames."""


@dataclass(frozen=True)
class ScoredSpecies:
    """A species, and the model's heads for it. It has several after a merge, until the next round."""

    species: Species
    columns: tuple[int, ...]
    heads: tuple[HeadOfSpecies, ...]
    is_whole: bool
    """All that have been merged into it have a head."""

    @property
    def threshold(self) -> float:
        return self.heads[0].threshold

    @property
    def is_merged(self) -> bool:
        """Since the model was trained."""
        return len(self.heads) > 1 or not self.is_whole

    @property
    def counts(self) -> bool:
        return self.is_whole and all(head.counts for head in self.heads)

    def curve(self, curves: Curves) -> SpeciesCurve:
        """Each further head's scores are shifted, so that its threshold falls on the first one's."""
        probabilities = curves.probabilities[:, self.columns].astype(float)
        shifts = logit(self.threshold) - logit([head.threshold for head in self.heads[1:]])
        probabilities[:, 1:] = expit(logit(probabilities[:, 1:]) + shifts)
        counts = curves.counts[:, self.columns].astype(float).sum(1)
        return SpeciesCurve(curves.seconds, probabilities.max(1).round(_DECIMALS), counts.round(_DECIMALS))


class SpeciesScores:
    """By the active model of a field. A file that it has not scored has none."""

    def __init__(self, survey: Survey, fields: ScoreFields = MAIN_SCORES) -> None:
        self._survey, self._fields, self.active = survey, fields, survey.model(fields.prefix)
        listed, heads = species_list(survey), self.active.species if self.active else ()
        self.scored: dict[Species, ScoredSpecies] = {}
        for species in listed.asked(survey.target) if heads else ():
            keys = [one.key for one in listed.members(species.key) or [species]]
            if columns := tuple(n for key in keys for n, head in enumerate(heads) if head.key == key):
                own = tuple(heads[column] for column in columns)
                self.scored[species] = ScoredSpecies(species, columns, own, len(columns) >= len(keys))

    @cached_property
    def model(self) -> Model | None:
        with suppress(MwdError):  # its folder may be gone
            return self.active.load() if self.active else None
        return None

    @cached_property
    def index(self) -> Index | None:
        encoder = self.model and self.model.encoder
        return Index(self._survey.work.index, encoder) if encoder else None

    def require(self, name: str) -> ScoredSpecies:
        species = species_list(self._survey).require(name)
        if species not in self.scored:
            raise MwdError(f"The model has not been taught {species.name}. Name some sightings, then train.")
        return self.scored[species]

    def of(self, file: File) -> Curves | None:
        """It must have been read with `ScoreFields.of_species`."""
        if isinstance(file, Video):
            return self._of_video(file)
        assert isinstance(file, Image)
        return self.of_pictures([file]).get(file.id)

    def of_pictures(self, images: Iterable[Image]) -> dict[ObjectId, Curves]:
        """As they are stored, or else from the index."""
        found, lacking = {}, dict[str, list[Image]]()
        for image in images if self.active and self.scored else ():
            scores = image.scores(self._fields)
            if self.active and (scores.species_rule or "").startswith(self.active.model_id):
                stored = np.array([scores.species_probabilities]), np.array([scores.species_counts])
                found[image.id] = Curves(np.array([image.seconds]), *stored)
            else:
                lacking.setdefault(image.media_id, []).append(image)
        for keys, described in self._described(lacking):
            values = self._predicted(described)
            for row, key in enumerate(keys):
                for image in lacking[key]:
                    own = (values[name][[row]] for name in ("probabilities", "counts"))
                    found[image.id] = Curves(np.array([image.seconds]), *own)
        return found

    def heatmaps(self, species: Species, described: Descriptions) -> np.ndarray:
        assert self.model and self.model.species_head
        head = self.model.species_head
        return np.max([head.heatmaps(described, column) for column in self.scored[species].columns], 0)

    def _of_video(self, video: Video) -> Curves | None:
        run = video.scores(self._fields).run
        if not (self.scored and self.active and run and run.model_id == self.active.model_id and self.index):
            return None
        every, kept = run.every or 1, self.index.derived(video.media_id)
        if not (coverage := self.index.coverage(video.media_id, every)):
            return None
        key = f"{self._fields.prefix} {run.model_id} {every} {coverage.frames}"
        if not (arrays := kept.read(key)):
            indexed = self.index.video(video.media_id, every)
            if not (indexed and indexed.described):
                return None
            arrays = {"seconds": indexed.seconds} | self._predicted(indexed.described)
            kept.remove(old for old in kept.keys() if old.startswith(f"{self._fields.prefix} "))  # noqa: SIM118
            kept.write(key, arrays)
        return Curves(**arrays)

    def _described(self, keys: Iterable[str]) -> Iterator[tuple[list[str], Descriptions]]:
        return self.index.pictures(keys) if keys and self.index else iter(())

    def _predicted(self, described: Descriptions) -> Arrays:
        assert self.model and self.model.species_head
        scores = self.model.species_head.predict(described)
        counts = np.where(np.isnan(scores.counts), scores.crowding, scores.counts)
        return {"probabilities": scores.probabilities.astype(np.float32), "counts": counts.astype(np.float32)}


def with_its_species(survey: Survey, active: ActiveModel, model: Model) -> ActiveModel:
    """Ties the model's heads to the survey's species, once. Those that the list lacks are added to it."""
    cards = model.card.species
    if active.species or not cards:
        return active
    with survey.work.lock("history"):
        earlier = species_list(survey)
        listed = with_species(survey, earlier, [Naming(one.name) for one in cards if one.name != THE_ANIMAL])
        if listed != earlier:
            survey.write(SPECIES_KEY, listed)
    declare_species(survey)
    heads = tuple(
        HeadOfSpecies(
            key=(listed.find(one.name) or _THE_ANIMAL).key, threshold=one.threshold, counts=one.counts
        )
        for one in cards
    )
    return active.model_copy(update={"species": heads})


_THE_ANIMAL = Species(key=THE_ANIMAL, name=THE_ANIMAL)
