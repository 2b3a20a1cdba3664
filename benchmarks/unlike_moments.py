"""How many species the naming queue would show, with each group of pictures taken as one long sighting."""

import json
import time
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.common import arguments, machine, rows_of, share
from benchmarks.quick import examples_of
from fiftyone_mwd.model.starter import load_model
from fiftyone_mwd.scoring.unlike_frames import unlike_frames
from fiftyone_mwd.training.describing import Describers

FRAMES_IN_AN_HOUR = 10_800


def shown_of(model, centres, most):
    seconds, best = np.arange(len(centres), dtype=float), int(model.head.logits(centres).max(1).argmax())
    within, threshold = [(0, len(centres))], model.card.threshold
    found = unlike_frames(
        [(seconds, centres)], model.head, threshold, within=within, shown_seconds=[best], most=most
    )
    return [best, *(int(one.seconds) for one in found)]


def report(model, folder, cache):
    rows, groups = rows_of(folder, "test"), defaultdict(list)
    centres = Describers(cache).at(model.size).describe(examples_of(rows)).centres
    for number, row in enumerate(rows):
        groups[row["group"]].append(number)
    found, pictures = defaultdict(list), 0
    for numbers in groups.values():
        species = [set(json.loads(rows[number]["species"] or "[]")) for number in numbers]
        shown = shown_of(model, centres[numbers], len(numbers))
        evenly = [shown[0], *np.linspace(0, len(numbers) - 1, len(shown) + 1)[1:-1].astype(int)]
        pictures += len(shown)
        for way, some in {
            "best frame": shown[:1],
            "as many, evenly spaced": evenly,
            "unlike moments": shown,
        }.items():
            found[way] += [any(name in species[at] for at in some) for name in sorted(set().union(*species))]
    print(f"{folder.name}: {pictures} of {len(rows)} pictures shown, in {len(groups)} groups")
    for way, flags in found.items():
        print(f"  {way}: {share(flags)} of {len(flags)} pairs of a group and a species")
    hour, started = np.resize(centres, (FRAMES_IN_AN_HOUR, *centres.shape[1:])), time.process_time()
    shown_of(model, hour, 40)
    print(f"  these pictures repeated for an hour: {time.process_time() - started:.1f} s of CPU")


def main():
    parser = arguments(__doc__)
    parser.add_argument("--index", type=Path, help="keeps the descriptions between runs")
    given, model = parser.parse_args(), load_model()
    print(machine())
    with TemporaryDirectory() as scratch:
        for name in ("kelp-camera", "aquarium"):
            report(model, given.data / name, given.index or Path(scratch))


if __name__ == "__main__":
    main()
