"""Scoring pictures in this process, from the features that training has cached where the model allows it."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from fiftyone_mwd.model.backends import TorchBackend
from fiftyone_mwd.model.folder import Model
from fiftyone_mwd.progress import OnProgress
from fiftyone_mwd.scoring.records import FileScores, ScoringJob, as_bytes, peaks_of
from fiftyone_mwd.training import quick
from fiftyone_mwd.training.cache import picture_batches
from fiftyone_mwd.training.examples import Example
from fiftyone_mwd.training.queue import PeakEmbeddings


def score_pictures(
    jobs: Sequence[ScoringJob], model: Model, cache: Path, device: str, report: OnProgress
) -> Iterator[FileScores]:
    """A picture that cannot be read is left out."""
    examples = [Example(job.key, job.path) for job in jobs]
    scored = (
        _from_features(examples, model, cache, device, report)
        if quick.is_quick(model.card)
        else _from_pixels(examples, model, device)
    )
    for example, heatmap in scored:
        yield FileScores(
            example.key,
            "done",
            seconds=np.zeros(1),
            probabilities=heatmap.max()[None],
            heatmaps=as_bytes(heatmap[None]),
            peaks=peaks_of(heatmap[None]),
        )


def _from_features(
    examples: Sequence[Example], model: Model, cache: Path, device: str, report: OnProgress
) -> Iterator[tuple[Example, np.ndarray]]:
    """The review queue gets each picture's peak embedding on the way."""
    features, head = quick.feature_cache(cache, model.card.preprocessing.size, device), quick.Head.of(model)
    features.fill(examples, report, skip_unreadable=True)
    embeddings = {}
    for example in (example for example in examples if example in features):
        heatmap, embeddings[example.key] = head.heatmap_and_embedding(features[example])
        yield example, heatmap
    PeakEmbeddings(cache, model.id).add(embeddings)


def _from_pixels(
    examples: Sequence[Example], model: Model, device: str
) -> Iterator[tuple[Example, np.ndarray]]:
    backend = TorchBackend(model, device)
    for start in range(0, len(examples), backend.batch_size):
        some = examples[start : start + backend.batch_size]
        for batch, pictures in picture_batches(some, model.card.preprocessing.size, skip_unreadable=True):
            yield from zip(batch, backend.predict(pictures)[1], strict=True)
