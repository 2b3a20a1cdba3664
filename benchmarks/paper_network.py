"""The paper's network at 512 px with scores that mean something, for timing it without hours of training."""

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression

from benchmarks.common import rows_of
from fiftyone_mwd.files import cache_folder
from fiftyone_mwd.model.folder import read_model, write_model
from fiftyone_mwd.model.network import pretrained_network
from fiftyone_mwd.training.examples import Example
from fiftyone_mwd.training.fitting import fit_heads
from fiftyone_mwd.training.paper import PaperSettings

PICTURES_OF_A_CLASS = 40


def papers_network(data):
    """ImageNet's backbone, and a head fitted on some of SUIM's training pictures. Made once."""
    folder, card = cache_folder() / "benchmarks" / "paper", PaperSettings().card()
    if folder.exists():
        return read_model(folder)
    train, network = rows_of(data / "suim", "train"), pretrained_network(card)
    rows = [
        row
        for label in (True, False)
        for row in [r for r in train if r["present"] == label][:PICTURES_OF_A_CLASS]
    ]
    with torch.no_grad():
        pictures = (
            torch.from_numpy(Example("", row["path"]).picture(card.preprocessing.size)[None]) for row in rows
        )
        features = np.stack([network.features(picture)[0].flatten(1).T.numpy() for picture in pictures])
    present, count = np.array([row["present"] for row in rows]), len(rows)
    bank = fit_heads(
        features,
        present,
        np.ones((count, 1), bool),
        [3.0],
        chances=np.full(count, 1 / count),
        steps=40,
        seed=0,
    )
    stretch = LogisticRegression(C=100).fit(bank.peak_logits(features), present)
    slope, offset = float(stretch.coef_[0, 0]), float(stretch.intercept_[0])
    head = {
        "project.weight": (bank.weights * slope).view(1, -1, 1, 1),
        "project.bias": bank.biases * slope + offset,
    }
    network.head.load_state_dict(head)
    return write_model(network, card, folder)
