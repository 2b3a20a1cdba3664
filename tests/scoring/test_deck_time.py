import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fiftyone_mwd.model.backends import choose_device
from fiftyone_mwd.model.encoder import Descriptions, Encoder
from fiftyone_mwd.scoring.deck_time import time_in_the_water, worth_a_look
from fiftyone_mwd.scoring.setup import start_encoder
from tests.support import footage


@pytest.fixture(scope="module")
def propose():
    """From a letter a second: D on deck, s at the site, and a digit for some other view under water."""
    encoder, random = Encoder.standard((112, 84)), np.random.default_rng(0)
    pictures = np.stack([footage.deck_scene(0, encoder.size), footage.scene(size=encoder.size)])
    both = Descriptions(*start_encoder(encoder, choose_device("torch")).predict(pictures))
    deck, site = both[[0]], both[[1]]
    views = {"D": deck, "s": site}
    for digit in "0123456789":  # the site, with so much noise that it is unlike every other view
        noise = random.normal(0, 40, site.centres.shape)
        noise -= (site.members.reshape(-1, 1) == np.arange(noise.shape[1])).mean(0) @ noise[0]
        views[digit] = Descriptions((site.centres + noise).clip(-127, 127).astype(np.int8), site.members)

    def propose(letters):
        return time_in_the_water(
            np.arange(len(letters), dtype=float), Descriptions.joined(map(views.get, letters))
        )

    return propose


@pytest.mark.parametrize(
    ("letters", "expected"),
    [
        ("DDD12" + "s" * 20 + "34DD", (5, 24)),
        ("DDD12" + "s" * 20 + "34", (5, None)),
        ("12" + "s" * 20 + "34", (None, None)),
        ("DDD" + "0123456789" * 2 + "DD", (None, None)),
        ("DDssDDsssDsssDDsssDD", (None, None)),
        ("D" * 20, (None, None)),
        ("DDD" + "0123" * 80 + "s" * 1300, (3, None)),
    ],
    ids=[
        "a drop",
        "no haul",
        "all under water",
        "a dive",
        "at the surface",
        "all on deck",
        "a long way down",
    ],
)
def test_only_the_ends_of_a_fixed_cameras_time_are_cut(letters, expected, propose):
    assert propose(letters) == expected


@given(st.text("DDss012", max_size=8), st.text("DDss012", max_size=8))
def test_no_view_of_the_site_is_ever_cut_and_nothing_without_a_deck(propose, before, after):
    letters = before + "s" * 30 + after
    start, end = propose(letters)
    assert start is None or (start <= letters.index("s") and "D" in before)
    assert end is None or (end >= letters.rindex("s") and "D" in after)


def test_the_middle_of_a_long_timeline_is_looked_at_less():
    seconds = np.arange(0, 36_000, 1 / 3)
    chosen = seconds[worth_a_look(seconds, 0, 36_000)]
    assert chosen[:3].tolist() == [0, 1, 2] and len(chosen) < 5000 and np.diff(chosen).max() <= 31
