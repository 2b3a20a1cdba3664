"""The precision of search by example on `aquarium`: a hit is a picture that holds the example's species."""

import json
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.common import arguments, rows_of, share
from fiftyone_mwd.model.encoder import SMALL
from fiftyone_mwd.scoring.lookalikes import find_lookalikes, patches_in
from fiftyone_mwd.training.describing import Describers
from fiftyone_mwd.training.examples import Example

FIRST = 20


def examples_in(rows):
    """One for each species in each picture: any one of its boxes."""
    random = np.random.default_rng(0)
    for row in rows:
        boxes, names = json.loads(row["boxes"]), np.array(json.loads(row["species"]))
        for species in sorted(set(names)):
            yield row, species, boxes[random.choice(np.flatnonzero(names == species))]


def report(title, index, examples, searched):
    holds = {row["file"]: set(json.loads(row["species"])) for row in searched}
    results = []
    for row, species, box in examples:
        ((_, picture),) = index.pictures([row["file"]])
        patches = patches_in(box, index.encoder.grid)
        hits, _ = find_lookalikes(
            index, picture, patches, videos=[], pictures=list(holds), count=FIRST, own_key=row["file"]
        )
        others = [species in held for key, held in holds.items() if key != row["file"]]
        precision = np.mean([species in holds[hit.key] for hit in hits[:FIRST]])
        results.append((species, precision, min(sum(others) / FIRST, 1), np.mean(others)))
    names, precisions, ceilings, chances = map(np.array, zip(*results, strict=True))
    print(f"{title} ({len(searched)} pictures)")
    for name in ("all", *sorted(set(names))):
        own = (names == name) | (name == "all")
        print(
            f"  {name}, {own.sum()} examples: {share(precisions[own])}; "
            f"at best {ceilings[own].mean():.1%}, by chance {chances[own].mean():.1%}"
        )
    print(f"  mean of the species: {np.mean([precisions[names == name].mean() for name in set(names)]):.1%}")


def main():
    parser = arguments(__doc__)
    parser.add_argument("--split", default="test", choices=["train", "test"], help="tune on train alone")
    parser.add_argument("--index", type=Path, help="keeps the index in this folder, for the next run")
    given = parser.parse_args()
    own = rows_of(given.data / "aquarium", given.split)
    whole = rows_of(given.data / "aquarium") if given.split == "test" else own
    with tempfile.TemporaryDirectory() as scratch:
        describer = Describers(given.index or Path(scratch)).at(SMALL)
        describer.describe([Example(row["file"], row["path"]) for row in whole])
        examples = list(examples_in(own))
        report(f"Examples from {given.split}, searched for in {given.split}", describer.index, examples, own)
        if whole is not own:
            report("The same, searched for in the whole set", describer.index, examples, whole)


if __name__ == "__main__":
    main()
