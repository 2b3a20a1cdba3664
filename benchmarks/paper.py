"""The recipe `paper` on SUIM. Without options it runs the full schedule, which wants a GPU."""

import tempfile
from pathlib import Path

import numpy as np

from benchmarks.common import arguments, auc, machine, rows_of, share
from benchmarks.quick import examples_of
from fiftyone_mwd.model.backends import TorchBackend
from fiftyone_mwd.training.cache import picture_batches
from fiftyone_mwd.training.options import TrainOptions
from fiftyone_mwd.training.recipes import train_model


def main():
    parser = arguments(__doc__)
    for setting in ("epochs", "epoch-images", "side", "accumulated-batches"):
        parser.add_argument(f"--{setting}", type=int)
    parser.add_argument("--everyday", action="store_true")
    parser.add_argument("--keep", type=Path, help="the model folder to write")
    given = parser.parse_args()
    settings = {
        name: getattr(given, name)
        for name in ("epochs", "epoch_images", "side", "accumulated_batches")
        if getattr(given, name)
    }
    options = TrainOptions(
        recipe="paper", settings=settings, everyday=given.data / "everyday" if given.everyday else None
    )
    print(machine(), options.torch_device, settings)
    with tempfile.TemporaryDirectory() as folder:
        train, test = (examples_of(rows_of(given.data / "suim", split)) for split in ("train", "test"))
        trained = train_model(
            train,
            given.keep or Path(folder, "model"),
            options,
            cache=Path(folder),
            report=lambda p: p.note and print(p.note, flush=True),
        )
        backend = TorchBackend(trained.model, options.torch_device)
    batches = picture_batches(test, trained.model.card.preprocessing.size)
    scores, present = (
        np.concatenate([backend.predict(pictures)[0] for _, pictures in batches]),
        np.array([e.present for e in test]),
    )
    print(
        f"test: AUC {auc(present, scores)}; at 0.5, "
        f"recall {share(scores[present] >= 0.5)} and precision {share(present[scores >= 0.5])}"
    )


if __name__ == "__main__":
    main()
