"""Scoring pictures in this process, from the index where the model has one."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from fiftyone_mwd.model.backends import Device, Predictions, TorchBackend
from fiftyone_mwd.model.folder import Model
from fiftyone_mwd.progress import OnProgress
from fiftyone_mwd.scoring.index import Index
from fiftyone_mwd.scoring.records import FileScores, ScoringJob
from fiftyone_mwd.training.cache import picture_batches
from fiftyone_mwd.training.describing import Describer
from fiftyone_mwd.training.examples import Example
from fiftyone_mwd.training.options import TrainOptions


def score_pictures(
    jobs: Sequence[ScoringJob], model: Model, index_root: Path, device: Device, report: OnProgress
) -> Iterator[FileScores]:
    """A picture that cannot be read is left out."""
    examples = [Example(job.key, job.path) for job in jobs]
    predicted: Iterator[tuple[list[str], Predictions]]
    if model.encoder:
        batches = Describer(Index(index_root, model.encoder), device).batches(
            examples, report, skip_unreadable=True
        )
        predicted = ((keys, model.head.predict(described)) for keys, described in batches)
    else:
        backend, size = TorchBackend(model, TrainOptions(device=device).torch_device), model.size
        read = picture_batches(examples, size, skip_unreadable=True)
        predicted = (
            ([example.key for example in batch], backend.predict(pictures)) for batch, pictures in read
        )
    for keys, predictions in predicted:
        yield from FileScores.of_stills(keys, *predictions)
