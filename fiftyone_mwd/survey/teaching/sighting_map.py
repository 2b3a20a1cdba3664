"""The `map_sightings` verb: a map for the App's Embeddings panel."""

from dataclasses import dataclass

import fiftyone as fo
import fiftyone.brain as fob
import numpy as np

from fiftyone_mwd.errors import MwdError, plural
from fiftyone_mwd.media.content import frame_id
from fiftyone_mwd.model.head import Floats
from fiftyone_mwd.progress import OnProgress, Progress, silent
from fiftyone_mwd.survey.footage.moments import Moment
from fiftyone_mwd.survey.footage.pulling import connected_samples
from fiftyone_mwd.survey.store import queries as Q
from fiftyone_mwd.survey.store.columns import now
from fiftyone_mwd.survey.store.datasets import Samples, as_collection
from fiftyone_mwd.survey.store.opening import open_survey
from fiftyone_mwd.survey.store.records import File, Image
from fiftyone_mwd.survey.store.scores import DEFAULT_FIELD, ScoreFields
from fiftyone_mwd.survey.store.selection import narrowed
from fiftyone_mwd.survey.store.survey import Survey
from fiftyone_mwd.survey.store.table import Selection
from fiftyone_mwd.survey.store.thresholds import Thresholds
from fiftyone_mwd.survey.teaching.indexed_model import indexed_model, nothing_indexed
from fiftyone_mwd.survey.teaching.searching import left_out

_PERPLEXITY, _FEWEST_FOR_TSNE = 30, 10


@dataclass(frozen=True)
class SightingMap:
    images: fo.Dataset
    brain_key: str
    embeddings: dict[str, Floats]
    """By the id of each sample on the map."""
    away: list[str]
    """The video of each sighting whose best frame could not be pulled."""
    unindexed: int

    def __str__(self) -> str:
        mapped = plural(len(self.embeddings), "sighting")
        sentences = [
            f"Mapped {mapped}. In {self.images.name}, open the Embeddings panel and choose {self.brain_key}.",
            left_out("sighting", self.away),
            f"The index lacks {plural(self.unindexed, 'other')}." * bool(self.unindexed),
        ]
        return " ".join(filter(None, sentences))


def map_sightings(
    samples: Samples, *, field: str = DEFAULT_FIELD, progress: OnProgress = silent
) -> SightingMap:
    """Lays out each sighting's best frame, and each sighted still, so that like lies beside like.

    The map is a FiftyOne Brain visualization of the survey's images, and replaces the one before.
    """
    survey, within, fields = open_survey(samples), narrowed(as_collection(samples)), ScoreFields(field)
    model, images = indexed_model(survey, field), survey.images.dataset
    ids, away = _sighted(survey, within, fields, progress)
    if not ids:
        raise MwdError(left_out("sighting", away) or "There is no sighting here to map.")
    embeddings = {
        ids[key]: embedding
        for keys, described in model.index.pictures(ids)
        for key, embedding in zip(keys, model.head.peak_embeddings(described), strict=True)
    }
    if not embeddings:
        raise nothing_indexed(survey)
    progress(Progress("Laying out the map"))
    points = dict(zip(embeddings, laid_out(np.stack(list(embeddings.values()))), strict=True))
    # A running App keeps what it has loaded under a key, so a new map needs a new one.
    prefix = f"{field}_sightings_of_"
    key = f"{prefix}{now():%Y%m%d_%H%M%S}"
    with survey.work.lock("map"):
        images.reload()
        fob.compute_visualization(images, points=points, brain_key=key)
        for old in images.list_brain_runs():
            if old.startswith(prefix) and old != key:
                images.delete_brain_run(old)
    return SightingMap(images, key, embeddings, away, len(ids) - len(embeddings))


def _sighted(
    survey: Survey, within: Selection | None, fields: ScoreFields, report: OnProgress
) -> tuple[dict[str, str], list[str]]:
    """The sample for each picture's media id, and the video of each sighting that has none."""
    chosen = Selection([], within.images) if within and within.images else None
    videos = survey.videos.only(File.media_id, File.source_name, File.filepath, fields.sightings)
    best = {
        frame_id(video.media_id, sighting.best_seconds): (Moment(video.id, sighting.best_seconds), video.name)
        for video in videos.within(None if chosen else within, Q.with_sightings(fields) & Q.NOT_REPLACED)
        for sighting in video.scores(fields).model_sightings
    }
    table, sighted = (
        survey.images.only(Image.media_id, Image.verdict),
        Thresholds(survey, fields).query(sighted=True),
    )
    frames = table.within(chosen, Q.FRAMES) if chosen else table.having(Image.media_id, best)
    # Of a frame's samples, the one with the verdict on its sighting comes last, and so counts.
    pulled = sorted((one for one in frames if one.media_id in best), key=lambda one: one.scope == "sighting")
    stills = table.within(within, Q.STILLS & Q.NOT_REPLACED & sighted)
    ids = {image.media_id: str(image.id) for image in (*pulled, *stills)}
    lacking = {} if chosen else {key: one for key, one in best.items() if key not in ids}
    new = connected_samples(survey, [moment for moment, _ in lacking.values()], report)
    ids |= {key: str(new[moment]) for key, (moment, _) in lacking.items() if moment in new}
    return ids, [name for moment, name in lacking.values() if moment not in new]


def laid_out(embeddings: Floats) -> np.ndarray:
    from sklearn.decomposition import PCA
    from sklearn.manifold import TSNE

    distinct, places = np.unique(embeddings, axis=0, return_inverse=True)
    if len(distinct) == 1:
        return np.zeros((len(embeddings), 2))
    if len(distinct) < _FEWEST_FOR_TSNE:
        return PCA(2).fit_transform(distinct)[places]
    return TSNE(perplexity=min(_PERPLEXITY, len(distinct) / 3), random_state=0).fit_transform(distinct)[
        places
    ]
