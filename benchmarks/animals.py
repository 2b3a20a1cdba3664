"""How many of each group's photos the starter finds when it is narrowed to that group, and how many others."""

import numpy as np

from benchmarks.common import arguments, rows_of
from benchmarks.starter import counted, scores_of
from fiftyone_mwd.model.encoder import Descriptions
from fiftyone_mwd.model.starter import load_model

GROUPS = {
    "whale": "whales",
    "dolphin": "whales",
    "sharks": "sharks",
    "sea_rays": "rays",
    "turtle_tortoise": "turtles",
    "fish": "fish",
    "seal": "seals",
}


def main():
    data, starter = arguments(__doc__).parse_args().data, load_model()
    rows = [row | {"group": "whales"} for row in rows_of(data / "whales")]
    rows += [
        row | {"group": GROUPS[row["label"]]}
        for row in rows_of(data / "sea-animals", "test")
        if row["label"] in GROUPS
    ]
    rows += [row | {"group": "none"} for row in rows_of(data / "suim", "test") if not row["present"]]
    described = Descriptions.joined(row["scores"].described for row in scores_of(rows, starter))
    groups, threshold = np.array([row["group"] for row in rows]), starter.card.threshold
    wide = starter.head.probabilities(described) >= threshold
    for name in dict.fromkeys(GROUPS.values()):
        found = load_model(animals=[name]).head.probabilities(described) >= threshold
        others = (
            f"{other} {found[groups == other].mean():.0%}" for other in np.unique(groups[groups != name])
        )
        print(
            f"{name}: {counted(found[groups == name])}; {wide[groups == name].sum()} without narrowing; "
            f"it also reports, of the photos of {', '.join(others)}"
        )


if __name__ == "__main__":
    main()
