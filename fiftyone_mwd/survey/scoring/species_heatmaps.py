"""The `show_species` verb: one species' heatmap in the App. A season's for every species would fill the database."""

from dataclasses import dataclass

import numpy as np
from fiftyone.core.utils import iter_batches

from fiftyone_mwd.errors import plural
from fiftyone_mwd.media.drawing import smooth_heatmap
from fiftyone_mwd.progress import OnProgress, counted, silent
from fiftyone_mwd.scoring.records import as_bytes
from fiftyone_mwd.survey.footage.preparing import prepare
from fiftyone_mwd.survey.scoring.species_scores import SpeciesScores
from fiftyone_mwd.survey.store import queries as Q
from fiftyone_mwd.survey.store.columns import Document
from fiftyone_mwd.survey.store.datasets import Samples
from fiftyone_mwd.survey.store.labels import heatmap_document, heatmap_maps
from fiftyone_mwd.survey.store.records import Image
from fiftyone_mwd.survey.store.schema import declare_species_heatmap
from fiftyone_mwd.survey.store.scores import DEFAULT_FIELD, ScoreFields
from fiftyone_mwd.survey.store.selection import pictures_in

_PICTURES_AT_ONCE = 500


@dataclass(frozen=True)
class ShownSpecies:
    species: str
    field: str
    frames: int
    pictures: int

    def __str__(self) -> str:
        where = f"{plural(self.frames, 'frame')} of video and {plural(self.pictures, 'picture')}"
        return f"{self.field} now shows where the model sees {self.species}, in {where}."


def show_species(
    samples: Samples, species: str, *, field: str = DEFAULT_FIELD, progress: OnProgress = silent
) -> ShownSpecies:
    """Draws its heatmap on these samples, wherever it reaches its threshold. The last one drawn goes."""
    (survey, within), fields = prepare(samples, progress), ScoreFields(field)
    survey.require_model(field)
    scores = SpeciesScores(survey, fields)
    scored, index = scores.require(species), scores.index
    declare_species_heatmap(survey, fields)
    survey.clear_species_heatmaps(fields)

    def labels(maps: np.ndarray) -> list[Document]:
        return [heatmap_document(one) | {"label": scored.species.name} for one in heatmap_maps(maps)]

    frames = pictures = 0
    for video in counted(
        survey.videos.plus(fields).within(within), progress, "Drawing heatmaps", unit="videos"
    ):
        run, curves = video.scores(fields).run, scores.of(video)
        sighted = scored.curve(curves).probabilities >= scored.threshold if curves else np.zeros(0, bool)
        indexed = index.video(video.media_id, run.every or 1) if index and run and sighted.any() else None
        if indexed and indexed.described:
            maps = as_bytes(scores.heatmaps(scored.species, indexed.described[sighted]))
            drawn = dict(zip(video.numbers_at(indexed.seconds[sighted]), labels(maps), strict=True))
            survey.videos.set_on_frames(video.id, fields.species_heatmap, drawn)
            frames += len(drawn)
    table = survey.images.only(Image.media_id, Image.source, Image.metadata)
    found = pictures_in(
        survey, within, table.find(Q.REAL & Q.equal(fields.species_found, scored.species.name))
    )
    for some in iter_batches(
        counted(found, progress, "Drawing heatmaps", unit="pictures"), _PICTURES_AT_ONCE
    ):
        maps_of = {
            key: heatmap
            for keys, described in (index.pictures(image.media_id for image in some) if index else ())
            for key, heatmap in zip(keys, as_bytes(scores.heatmaps(scored.species, described)), strict=True)
        }
        for image in (image for image in some if image.media_id in maps_of):
            image.put(
                fields.species_heatmap, labels(smooth_heatmap(maps_of[image.media_id], image.size)[None])[0]
            )
            pictures += 1
        table.save(some)
    return ShownSpecies(scored.species.name, fields.species_heatmap, frames, pictures)
