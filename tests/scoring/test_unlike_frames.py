import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from fiftyone_mwd.model.head import Head
from fiftyone_mwd.scoring.unlike_frames import unlike_frames

WATER, KINDS = 0, 6
SEES_ALL_BUT_WATER = Head.linear(np.array([-1] + [1] * KINDS), 0)


@given(st.lists(st.tuples(*[st.integers(WATER, KINDS)] * 2), min_size=2, max_size=40), st.integers(1, 9))
def test_every_kind_in_the_span_is_shown_and_no_frame_is_wasted(frames, block):
    """Each synthetic frame has two groups, and each kind of animal is a direction of its own."""
    centres, seconds = (
        (50 * np.eye(KINDS + 1, dtype=np.int8))[np.array(frames)],
        np.arange(len(frames), dtype=float),
    )
    blocks = [(seconds[at : at + block], centres[at : at + block]) for at in range(0, len(frames), block)]
    found = unlike_frames(
        blocks, SEES_ALL_BUT_WATER, 0.5, within=[(0, len(frames) - 2)], shown_seconds=[0], most=99
    )
    shown = {WATER, *frames[0]}
    for at, group in found:
        assert at <= len(frames) - 2 and frames[int(at)][group] not in shown
        shown.update(frames[int(at)])
    assert shown == {WATER}.union(*frames[:-1])
