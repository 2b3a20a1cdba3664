"""Fits the weights by which a description shows an everyday scene above water. A new basis needs new ones."""

import numpy as np
from safetensors.numpy import save_file
from sklearn.linear_model import LogisticRegression

from benchmarks.common import arguments, rows_of
from fiftyone_mwd.model.backends import choose_device
from fiftyone_mwd.model.encoder import Descriptions, Encoder
from fiftyone_mwd.scoring.deck_time import WEIGHTS, whole_pictures
from fiftyone_mwd.scoring.setup import start_encoder
from fiftyone_mwd.training.cache import picture_batches
from fiftyone_mwd.training.examples import Example

UNDER_WATER = {"suim": 200, "deepfish": 50, "aquarium": 60, "kelp-camera": 20, "sea-animals": 150}
"""Some sea animals are at the surface or on land. That must never pass for time on deck."""
HELD_OUT_EVERY = 4


def everyday_photos(data, *, held_out):
    """They have no test split, so some are kept for benchmarks.deck_time."""
    return [
        row for at, row in enumerate(rows_of(data / "everyday")) if (at % HELD_OUT_EVERY == 0) == held_out
    ]


def describe(rows, backend, size):
    batches = picture_batches([Example(row["file"], row["path"]) for row in rows], size)
    return Descriptions.joined(Descriptions(*backend.predict(pictures)) for _, pictures in batches)


def main():
    data, random = arguments(__doc__).parse_args().data, np.random.default_rng(0)
    above = everyday_photos(data, held_out=False)
    under = [
        row
        for name, count in UNDER_WATER.items()
        for row in random.choice(rows_of(data / name, "train"), count, replace=False)
    ]
    encoder = Encoder.standard()
    described = describe([*above, *under], start_encoder(encoder, choose_device("auto")), encoder.size)
    fitted = LogisticRegression(C=0.01).fit(whole_pictures(described), np.arange(len(described)) < len(above))
    arrays = {"weights": fitted.coef_[0].astype(np.float32), "bias": fitted.intercept_.astype(np.float32)}
    credit = "Fitted on COCO, SUIM, DeepFish, the Sea Animals Image Dataset, Aquarium and a kelp camera"
    save_file(arrays, WEIGHTS, {"credit": credit})
    print(f"Fitted on {len(above)} everyday pictures and {len(under)} others")


if __name__ == "__main__":
    main()
