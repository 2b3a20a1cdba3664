import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fiftyone_mwd.audit_statistics.design import Band, allocate, band_edges, bands_of, draw_more
from fiftyone_mwd.audit_statistics.estimate import answers_to_settle, estimate

BANDS = [Band(0, 0.1, False, 90_000), Band(0.1, 0.5, False, 4_000), Band(0.5, 1, True, 6_000)]


@given(st.floats(0.001, 0.999), st.integers(1, 400), st.integers(1, 400), st.data())
def test_draws_never_repeat_and_reach_every_band(threshold, first, second, data):
    edges = band_edges(threshold)
    frames = [data.draw(st.sampled_from([0, 1, 30, 10**6])) for _ in edges[2:]] + [2]
    bands, random = bands_of(edges, threshold, frames), np.random.default_rng(0)
    drawn = draw_more(bands, first, [], random)
    assert len(drawn) == max(min(first, sum(frames)), sum(min(4, count) for count in frames))
    drawn += draw_more(bands, second, drawn, random)
    assert len(set(drawn)) == len(drawn) >= min(second, sum(frames))
    assert all(0 <= place < frames[band] for band, place in drawn)
    assert {band for band, _ in drawn} == set(np.flatnonzero(frames))


@pytest.mark.parametrize("positives", [(0, 10, 5000), (250, 5, 5000), (300, 900, 4000)])
def test_intervals_cover_the_truth_even_where_misses_are_rare_or_hidden(positives):
    positives, frames = np.array(positives), np.array([band.frames for band in BANDS])
    answers, random = allocate(BANDS, 400), np.random.default_rng(1)
    draws, times = np.unique(
        random.hypergeometric(positives, frames - positives, answers, (300, 3)), axis=0, return_counts=True
    )
    estimates = [estimate(BANDS, answers, found) for found in draws]
    recall, false_alarms = positives[2] / positives.sum(), (6000 - positives[2]) / (frames - positives).sum()
    for truth, figure in ((recall, "recall"), (false_alarms, "false_alarm_rate")):
        covered = [getattr(one, figure).low <= truth <= getattr(one, figure).high for one in estimates]
        assert np.average(covered, weights=times) >= 0.93


def test_no_miss_found_is_not_certainty_and_the_advised_answers_settle_it():
    answers = allocate(BANDS, 500)
    found = estimate(BANDS, answers, [0, 0, answers[2]])
    assert found.recall.value == 1 and found.missed_of_all.high == pytest.approx(
        3 * 0.9 / answers[0], rel=0.2
    )
    assert found.meets(0.001, "all") is None and estimate(BANDS, [0, 5, 5], [0, 0, 5]) is None
    more = answers_to_settle(tuple(BANDS), tuple(answers), (0, 0, answers[2]), 0.001, "all")
    for share, met in ((1, True), (0.7, None)):
        answers = allocate(BANDS, 500 + int(share * more))
        assert estimate(BANDS, answers, [0, 0, answers[2]]).meets(0.001, "all") is met
