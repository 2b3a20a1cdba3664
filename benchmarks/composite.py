"""A composite season: real empty scenes at 1080p30, with real animals cut in at known times.

It is encoded as the benchmark video is, with a sensor's noise added. Each different second is encoded once.
"""

import itertools
import json
from functools import cache

import av
import cv2
import numpy as np

from benchmarks.common import rows_of
from benchmarks.video import RATE, assemble, encode, seconds_in
from fiftyone_mwd.files import cache_folder, written_whole

VIDEOS, VIDEO_SECONDS, PASSES_PER_VIDEO = 12, 300, 7
SHORTEST_SECONDS, LONGEST_SECONDS = 0.3, 30
SCENES = [
    (("bruv_shark_a", 9, 10), [("bruv_shark_a", 1.2, 4.2), ("sharks_blue", 0, 3)]),
    (("limfjord_crab", 8, 10), [("limfjord_crab", 4, 6)]),
    ("7434_NF2", ["7434_F1", ("aquarium_fish", 0, 3)]),
    ("7585_NF2", ["7585_F1"]),
    ("9866_no_fish", ["9866_acanthopagrus_and_caranx"]),
    ("9898_no_fish", ["9898_Acanthopagrus_palmaris", ("dolphin_fading", 0, 3)]),
]
"""Each is empty footage and the animals that pass: seconds of a clip, or a run of deepfish-seq's test split."""
_LOOP_FRAMES, _NOISE_LEVELS, _LETTERBOX = 2 * RATE, 2, slice(79, 281)


TUNING, REPORTED = 0, 1
"""Seeds. Their seasons have the same scenes and animals, and other passes and noise."""


def composite_season(data, seed=REPORTED):
    """Made once. Gives its folder, and for each video's name the first and last frame, from 0, of each pass."""
    folder = cache_folder() / "benchmarks" / f"composite-{seed}"
    if not folder.exists():
        with written_whole(folder) as draft:
            draft.mkdir()
            _write(data, draft, seed)
    return folder, json.loads((folder / ".passes.json").read_text())


def _write(data, folder, seed):
    random, count = np.random.default_rng(seed), VIDEOS * PASSES_PER_VIDEO
    # Spread evenly in the logarithm, but for a lean towards the short ones, which are the hard ones to find.
    lengths = SHORTEST_SECONDS * (LONGEST_SECONDS / SHORTEST_SECONDS) ** np.linspace(0, 1, count) ** 1.9
    lengths = np.rint(random.permutation(lengths) * RATE).astype(int).reshape(VIDEOS, -1)
    scripts, passes, slot = {}, {}, VIDEO_SECONDS * RATE // PASSES_PER_VIDEO
    for number, (empty, animals) in zip(range(VIDEOS), itertools.cycle(SCENES)):
        name, shown = f"dive-{number + 1:02}.mp4", [empty] * (VIDEO_SECONDS * RATE)
        for turn, length in enumerate(lengths[number].tolist()):
            first = turn * slot + int(random.integers(4 * RATE, slot - length - 4 * RATE))
            shown[first : first + length] = [animals[turn % len(animals)]] * length
            passes.setdefault(name, []).append((first, first + length - 1))
        frames = [(source, index % _LOOP_FRAMES) for index, source in enumerate(shown)]
        scripts[name] = [tuple(frames[start : start + RATE]) for start in range(0, len(frames), RATE)]
    different, library = list(dict.fromkeys(itertools.chain(*scripts.values()))), folder / "library.mp4"
    encode(_filmed(data, itertools.chain(*different), random), library)
    encoded = dict(zip(different, seconds_in(library), strict=True))
    for name, script in scripts.items():
        assemble(map(encoded.get, script), library, folder / name)
    library.unlink()
    (folder / ".passes.json").write_text(json.dumps(passes))


def _filmed(data, frames, random):
    noise = random.normal(0, _NOISE_LEVELS, (1080 + 64, 1920 + 64)).round().astype(np.int8)
    for source, index in frames:
        pictures, (down, across) = _pictures(data, source), random.integers(64, size=2)
        frame = av.VideoFrame.from_ndarray(pictures[index * len(pictures) // _LOOP_FRAMES], format="bgr24")
        planes = frame.reformat(1920, 1080, "yuv420p").to_ndarray()
        planes[:1080] = cv2.add(planes[:1080], noise[down:, across:][:1080, :1920], dtype=cv2.CV_8U)
        yield av.VideoFrame.from_ndarray(planes, format="yuv420p")


@cache
def _pictures(data, source):
    if isinstance(source, str):
        rows = (row for row in rows_of(data / "deepfish-seq", "test") if row["clip"] == source)
        return [cv2.imread(str(row["path"]))[_LETTERBOX] for row in rows]
    name, start, end = source
    with av.open(str(data / "clips" / "clips" / f"{name}.mp4")) as clip:
        frames = itertools.takewhile(lambda frame: frame.time < end, clip.decode(video=0))
        return [frame.to_ndarray(format="bgr24") for frame in frames if frame.time >= start]
