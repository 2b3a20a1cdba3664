"""A synthetic deployment in two chapters of 8 s, which begins and ends on deck."""

from tests.support import footage

CLOCK = {"creation_time": "2024-07-01T09:00:00Z"}


def write_drop(folder, *, deck=True):
    """On deck until 3 s and from 14 s. The animal is there from 1 s to 2 s (unless on deck), and from 7 s to 9 s."""
    first, second = (range(90), range(180, 240)) if deck else ((), ())
    animal = [*range(30, 61), *range(210, 240)]
    footage.write_video(folder / "GX010007.MP4", 240, animal=animal, deck=first, tags=CLOCK)
    footage.write_video(folder / "GX020007.MP4", 240, animal=range(31), deck=second, seed=20, tags=CLOCK)
    return folder
