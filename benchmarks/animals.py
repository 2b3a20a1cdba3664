"""How many of each group's photos the starter finds when it is narrowed to that group."""

import numpy as np

from benchmarks.common import arguments, rows_of, share
from benchmarks.starter import scores_of
from fiftyone_mwd.model.starter import load_model
from fiftyone_mwd.scoring.records import ScoringJob

CLASSES = {
    "sharks": "sharks",
    "rays": "sea_rays",
    "turtles": "turtle_tortoise",
    "fish": "fish",
    "seals": "seal",
}


def found(rows, model):
    jobs = [ScoringJob(str(row["path"]), row["path"], "still") for row in rows]
    scores = scores_of(jobs, model, "float32")
    return np.array([scores[job.key].probabilities[0] >= model.card.threshold for job in jobs])


def main():
    data = arguments(__doc__).parse_args().data
    photos = rows_of(data / "sea-animals", "test")
    groups = {name: [row for row in photos if row["label"] == label] for name, label in CLASSES.items()}
    empties = [row for row in rows_of(data / "suim", "test") if not row["present"]]
    for name, rows in ({"whales": rows_of(data / "whales")} | groups).items():
        narrowed, wide = found(rows + empties, load_model(animals=[name])), found(rows, load_model())
        print(
            f"{name}: {narrowed[: len(rows)].sum()} of {len(rows)}, {share(narrowed[: len(rows)])}; "
            f"{wide.sum()} without narrowing; false alarms {share(narrowed[len(rows) :])}"
        )


if __name__ == "__main__":
    main()
