"""Trains the starter's head, and sets it so that the default threshold gives few false alarms on held-out photos."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import torch
from safetensors.numpy import save_file

from benchmarks.common import arguments, rows_of
from fiftyone_mwd.model.encoder import SMALL, Encoder
from fiftyone_mwd.model.starter import HEAD, OUTPUTS
from starter_training.cutouts import cut_out
from starter_training.fitting import Settings, fit_heads, lessons_from
from starter_training.photos import KINDS, SOURCES, read_photos, read_picture
from starter_training.scenes import Scenes

FALSE_ALARMS = {"suim": 0.025, "deepfish": 0.1}
"""The most that is allowed among each source's held-out empties. DeepFish's come from unseen sites."""
GROUP_FALSE_ALARMS, GROUP_LENIENCY = 0.003, 1.5
"""A group's output seldom fires on an empty picture, so its level may lie lower by up to this logit."""


@torch.no_grad()
def centres_of(pictures, network):
    pictures = np.stack([cv2.resize(one, SMALL, interpolation=cv2.INTER_AREA) for one in pictures])
    batches = torch.from_numpy(pictures).to(network.mean.device).split(64)
    return torch.cat([network(batch)[0] for batch in batches]).numpy(force=True)


def logits_of(head, centres):
    """Pictures × outputs."""
    return np.stack([head.narrowed([n]).logits(centres).max(1) for n in range(len(OUTPUTS))], 1)


def held_out_logits(heads, photos, centres):
    folds, logits = np.array([photo.fold for photo in photos]), np.empty((len(photos), len(OUTPUTS)))
    for fold, head in enumerate(heads[:-1]):
        logits[folds == fold] = logits_of(head, centres[folds == fold])
    return logits


def levels_of(photos, logits):
    """For each output, the logit that is to become even odds."""
    is_empty = np.array([photo.is_empty and not photo.is_left_out for photo in photos])
    empties, sources = logits[is_empty], np.array([photo.source for photo in photos])[is_empty]
    level = max(np.quantile(empties[sources == name].max(1), 1 - most) for name, most in FALSE_ALARMS.items())
    levels = np.quantile(empties, 1 - GROUP_FALSE_ALARMS, axis=0).clip(level - GROUP_LENIENCY, level)
    return levels.astype(np.float32)


def report(photos, logits):
    """The shares of held-out photos that are reported, by any output and by each."""
    parts = {
        f"{source}, {'empty' if is_empty else 'with animals'}": [
            photo.source == source and photo.is_empty == is_empty for photo in photos
        ]
        for source in SOURCES
        for is_empty in (False, True)
    }
    parts |= {kind: [photo.kind == number for photo in photos] for number, kind in enumerate(KINDS, 1)}
    print(f"{'':33}{'all':>8}", *(f"{name[:7]:>7}" for name in OUTPUTS))
    for name, chosen in parts.items():
        if sum(chosen) >= 10:
            found = logits[chosen] >= 0
            print(
                f"{name:28}{len(found):5}{found.any(1).mean():8.1%}",
                *(f"{one:7.0%}" for one in found.mean(0)),
            )


def main():
    parser = arguments(__doc__)
    parser.add_argument("--out", type=Path, default=HEAD)
    parser.add_argument("--scenes", type=int, default=120_000)
    parser.add_argument("--steps", type=int, default=Settings.steps)
    given = parser.parse_args()
    cv2.setNumThreads(0)  # the work is shared out by picture
    torch.set_float32_matmul_precision("high")
    network = Encoder.standard().network().to("cuda" if torch.cuda.is_available() else "cpu")
    photos = read_photos(given.data)
    taught = [photo for photo in photos if not photo.is_left_out]
    lessons = lessons_from(Scenes(taught, cut_out(taught, network), given.scenes), network)
    heads = fit_heads(lessons, Settings(steps=given.steps))

    logits = held_out_logits(heads, photos, centres_of([photo.picture for photo in photos], network))
    levels = levels_of(photos, logits)
    report(photos, logits - levels)
    *hidden, (weights, biases) = heads[-1].layers
    head = replace(heads[-1], layers=(*hidden, (weights, biases - levels)))
    kelp = centres_of(
        [read_picture(row["path"]) for row in rows_of(given.data / "kelp-camera", "train")], network
    )
    print(f"kelp-camera's training split, a source left out: {(head.logits(kelp).max(1) >= 0).mean():.1%}")
    save_file(head.as_arrays(), given.out)


if __name__ == "__main__":
    main()
