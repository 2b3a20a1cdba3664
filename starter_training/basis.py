"""Fits the principal components in which the encoder gives its groups.

A new basis makes a new encoder: the starter must be trained again, and no survey's index serves it.
"""

import numpy as np
import torch
from safetensors.torch import save_file

from benchmarks.common import arguments, rows_of
from fiftyone_mwd.model.encoder import BASIS, COMPONENTS, SMALL
from fiftyone_mwd.model.encoder_network import EncoderNetwork
from fiftyone_mwd.training.cache import picture_batches
from fiftyone_mwd.training.examples import Example

PICTURES = {"sea-animals": 600, "suim": 350, "deepfish": 100, "everyday": 80}
CLIPPED_SHARE = 1e-3
"""Of the groups, those that may have a component beyond int8."""


def main():
    data, random = arguments(__doc__).parse_args().data, np.random.default_rng(0)
    examples = [
        Example(row["file"], row["path"])
        for name, count in PICTURES.items()
        for row in random.choice(rows_of(data / name, "train"), count, replace=False)
    ]
    network = EncoderNetwork(pretrained=True).eval()
    with torch.inference_mode():
        batches = (torch.from_numpy(pictures) for _, pictures in picture_batches(examples, SMALL))
        groups = torch.cat([network.features(batch)[0].flatten(0, 1) for batch in batches])
    mean = groups.mean(0)
    variances, directions = torch.linalg.eigh((groups - mean).T.cov().double())
    basis = directions.flip(1)[:, :COMPONENTS].float()
    basis *= 127 / ((groups - mean) @ basis).abs().amax(1).quantile(1 - CLIPPED_SHARE)
    credit = "Fitted on the Sea Animals Image Dataset, SUIM, DeepFish and COCO"
    save_file({"mean": mean, "basis": basis.contiguous()}, BASIS, {"credit": credit})
    spreads = ((groups - mean) @ basis).std(0)
    print(f"{variances[-COMPONENTS:].sum() / variances.sum():.1%} of the variance of {len(groups):,} groups")
    print(f"The components spread over {spreads[0]:.1f} to {spreads[-1]:.1f} steps of int8")


if __name__ == "__main__":
    main()
