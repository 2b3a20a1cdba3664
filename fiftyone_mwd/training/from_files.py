"""Training from a table or from class folders, with no database."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from fiftyone_mwd.arguments import options_among
from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.files import cache_folder
from fiftyone_mwd.media.content import media_id
from fiftyone_mwd.media.discovery import kind_of
from fiftyone_mwd.model.backends import Device
from fiftyone_mwd.model.folder import require_vacant
from fiftyone_mwd.progress import OnProgress, counted, silent
from fiftyone_mwd.tables.labelled_files import read_labelled_files, verdict_of
from fiftyone_mwd.training.examples import Example
from fiftyone_mwd.training.options import Recipe, TrainOptions
from fiftyone_mwd.training.recipes import Trained, train_model


def train_from_labels(
    labels: str | os.PathLike[str],
    out: str | os.PathLike[str],
    *,
    target: str | None = None,
    recipe: Recipe = "quick",
    recall_target: float | None = None,
    everyday: str | os.PathLike[str] | None = None,
    seed: int = 0,
    device: Device = "auto",
    settings: Mapping[str, Any] | None = None,
    progress: OnProgress = silent,
) -> Trained:
    """Trains on a CSV file or a folder of class folders, and writes the model to `out`.

    `target` is the animal's name, if a label spells it. `recall_target` is by default 0.97 for `quick`, while
    `paper` keeps its threshold of 0.5. `everyday` is a folder of photos without the animal, as extra negatives.
    `settings` changes the recipe's own.
    """
    training = options_among(TrainOptions, locals())
    folder = Path(out).expanduser()
    require_vacant(folder)
    examples = read_examples(Path(labels), target, progress)
    facts = {"name": folder.absolute().name, "target": target}
    return train_model(
        examples, folder, training, cache=cache_folder() / "training", facts=facts, report=progress
    )


def read_examples(labels: Path, target: str | None, report: OnProgress = silent) -> list[Example]:
    found = read_labelled_files(labels)
    found.report_unread(report)
    files = found.files
    verdicts = [
        verdict_of(file.label, target=target, where=file.where) if file.label else None for file in files
    ]
    examples: dict[str, Example] = {}
    for file, verdict in zip(counted(files, report, "Identifying files"), verdicts, strict=True):
        if kind_of(file.path) != "still":
            raise MwdError(
                f"{file.where}: {file.path.name} is not a still. Train on videos through a survey, with --name."
            )
        if verdict != "unusable":
            present = None if verdict is None else verdict == "present"
            example = Example(media_id(file.path), file.path, present, file.group, species=file.species)
            first = examples.setdefault(example.key, example)
            if (first.present, first.species) != (present, file.species):
                raise MwdError(
                    f"{file.where}: {file.path.name} is the same picture as "
                    f"{examples[example.key].path.name}, but has another label"
                )
    blurred = {file.path for file in files if file.is_blurred_negative}
    # Any positive of its group can stand for a negative's source, as a group is never split.
    sources = {example.recording: example.key for example in examples.values() if example.present}
    return [
        replace(example, source=sources[example.recording]) if example.path in blurred else example
        for example in examples.values()
        if example.path not in blurred or example.recording in sources
    ]
