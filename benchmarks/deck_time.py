"""Proposals of time on deck, on real clips and on synthetic deployments that are put together from real pictures.

The deck is everyday photos, and the descent is underwater photos of other places. No real deployment is among them.
"""

import numpy as np
from scipy.stats import binomtest

from benchmarks.common import arguments, rows_of
from fiftyone_mwd.media.video import VideoReader
from fiftyone_mwd.model.backends import choose_device
from fiftyone_mwd.model.encoder import Descriptions, Encoder
from fiftyone_mwd.scoring.deck_time import SURELY_ABOVE_WATER, above_water, time_in_the_water
from fiftyone_mwd.scoring.setup import start_encoder
from starter_training.above_water import describe, everyday_photos

FIXED = ("bruv_shark_a", "limfjord_crab")
AT_THE_SURFACE = ("dolphin", "whale", "seal", "otter", "penguin")
DRAWS = 20
DECK, DESCENT = 6, 3


def clip_frames(path, backend, size):
    """A frame a second."""
    with VideoReader(path) as reader:
        times = np.arange(0, reader.info.seconds_from_header - 0.1)
        pictures = [reader.picture(timed.frame, size) for timed in reader.frames_at(times)]
    return Descriptions.joined(Descriptions(*backend.predict(picture[None])) for picture in pictures)


def proposal(*parts):
    joined = Descriptions.joined(parts)
    return time_in_the_water(np.arange(len(joined), dtype=float), joined)


def tally(title, flags):
    low, high = binomtest(int(sum(flags)), len(flags)).proportion_ci()
    print(f"{title}: {sum(flags)} of {len(flags)} ({low:.1%}–{high:.1%})")


def main():
    data, random, encoder = arguments(__doc__).parse_args().data, np.random.default_rng(0), Encoder.standard()
    backend = start_encoder(encoder, choose_device("auto"))

    def described(rows):
        return describe(rows, backend, encoder.size)

    def some(pictures, count):
        return pictures[random.choice(len(pictures), count, replace=False)]

    deck, elsewhere = (
        described(everyday_photos(data, held_out=True)),
        described(rows_of(data / "suim", "test")[:100]),
    )
    surface = described(
        [row for row in rows_of(data / "sea-animals", "test") if row["label"] in AT_THE_SURFACE]
    )
    clips = {
        row["path"].stem: clip_frames(row["path"], backend, encoder.size) for row in rows_of(data / "clips")
    }
    runs = {}
    for row in rows_of(data / "deepfish-seq", "test"):
        runs.setdefault(row["clip"], []).append(row)
    fixed = [clips[name] for name in FIXED] + [described(run[:16]) for run in list(runs.values())[::3]]
    fixed.append(described(rows_of(data / "kelp-camera", "test")[:20]))
    for title, pictures in (
        ("Everyday photos", deck),
        ("SUIM", elsewhere),
        ("Sea mammals and penguins", surface),
    ):
        tally(f"{title} taken for the deck", (above_water(pictures) >= SURELY_ABOVE_WATER).tolist())
    tally("Real clips that are cut", [proposal(clip) != (None, None) for clip in clips.values()])

    def between_decks(middle, descent=DESCENT):
        """How many seconds too late the proposal starts, and too early it ends. None where there is none."""
        ends = [(some(deck, DECK), some(elsewhere, descent)) for _ in range(2)]
        start, end = proposal(*ends[0], middle, *ends[1][::-1])
        first = DECK + descent
        return start and start - first, end and first + len(middle) - 1 - end

    edges = [edge for site in fixed for _ in range(DRAWS) for edge in between_decks(site)]
    print(f"{len(fixed)} fixed cameras, each in {DRAWS} synthetic deployments with two ends")
    tally("  proposed", [edge is not None for edge in edges])
    tally("  within 1 s", [edge is not None and abs(edge) <= 1 for edge in edges])
    tally("  cut into the time at the site", [(edge or 0) > 0 for edge in edges])
    print(f"  by at most {max(edge or 0 for edge in edges):g} s")
    dives = {name: clip for name, clip in clips.items() if name not in FIXED} | {"SUIM photos": elsewhere}
    for name, dive in dives.items():
        edges = [edge for _ in range(DRAWS) for edge in between_decks(dive, descent=0)]
        proposed, deepest = sum(edge is not None for edge in edges), max(edge or 0 for edge in edges)
        print(
            f"A moving camera, {name}: {proposed} of {len(edges)} ends proposed, up to {deepest:g} s too far"
        )
    dips = [proposal(some(surface, DECK), clip)[0] for clip in clips.values() for _ in range(DRAWS)]
    tally("Clips that begin with animals at the surface, and are cut", [start is not None for start in dips])


if __name__ == "__main__":
    main()
