import itertools

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from fiftyone_mwd.scoring.sightings import ScoredRun, find_sightings, stretches


def test_short_gaps_are_bridged_and_long_ones_are_not():
    found = find_sightings(range(10), [0, 0.6, 0, 0.9, 0, 0, 0, 0.5, 0, 0], 0.5, gap_seconds=2)
    assert found == [ScoredRun(1, 3, 3, 0.5, 3.5), ScoredRun(7, 7, 7, 6.5, 7.5)]


@given(
    st.lists(st.tuples(st.floats(0.01, 5), st.floats(0, 1)), min_size=1),
    st.floats(0.01, 0.99),
    st.floats(0, 5),
)
def test_every_positive_frame_lies_in_exactly_one_sighting(frames, threshold, gap):
    seconds, probabilities = np.cumsum([step for step, _ in frames]), np.array([p for _, p in frames])
    found = find_sightings(seconds, probabilities, threshold, gap_seconds=gap)
    for index in np.flatnonzero(probabilities >= threshold):
        assert sum(s.start_seconds - 1e-6 <= seconds[index] <= s.end_seconds + 1e-6 for s in found) == 1
    for sighting in found:
        assert min(probabilities[[sighting.first, sighting.last]]) >= threshold
        assert probabilities[sighting.best] == probabilities[sighting.first : sighting.last + 1].max()
    assert all(b.start_seconds - a.end_seconds > gap - 1e-5 for a, b in itertools.pairwise(found))


@given(st.lists(st.floats(0.01, 5)), st.floats(0, 1))
def test_stretches_tile_the_scored_time_and_give_each_moment_to_its_nearest_frame(steps, share):
    seconds = np.cumsum(steps)
    found = stretches(seconds)
    assert found.shape == (len(seconds), 2)
    starts, ends = found.T
    assert np.array_equal(starts[1:], ends[:-1])
    assert np.array_equal(starts[:1], seconds[:1]) and np.array_equal(ends[-1:], seconds[-1:])
    for own, moment in zip(seconds, starts + share * (ends - starts), strict=True):
        assert abs(moment - own) <= np.abs(moment - seconds).min() + 1e-9
