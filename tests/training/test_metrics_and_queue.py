import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as reference

from fiftyone_mwd.training.metrics import measure, threshold_for_recall
from fiftyone_mwd.training.queue import QueueCandidate, both_values, instructive_frames, rank


@given(st.integers(0, 1000))
def test_figures_agree_with_scikit_learn(seed):
    random = np.random.default_rng(seed)
    truth, scores = np.r_[True, False, random.random(30) < 0.4], np.r_[0.9, random.random(31)].round(1)
    ours, called = measure(truth, scores, 0.5), scores >= 0.5
    theirs = [
        figure(truth, called)
        for figure in (
            reference.recall_score,
            reference.precision_score,
            reference.accuracy_score,
            reference.f1_score,
        )
    ]
    assert [ours.recall, ours.precision, ours.accuracy, ours.f1] == pytest.approx(theirs)
    assert ours.auc == pytest.approx(reference.roc_auc_score(truth, scores))


def test_the_papers_rates_divide_by_all_pictures():
    figures = measure([True] * 2 + [False] * 8, [0.9, 0.1, 0.9, 0.9] + [0.1] * 6, 0.5)
    assert (figures.missed_of_all, figures.false_alarms_of_all) == (0.1, 0.2)
    assert (figures.recall, figures.false_alarm_rate) == (0.5, 0.25)
    assert measure([False], [0.1], 0.5).recall is None


def test_the_threshold_keeps_its_recall_on_new_positives():
    random, recalls = np.random.default_rng(0), []
    for _ in range(300):
        scores = np.r_[random.beta(3, 2, 120), random.beta(1, 6, 120)]
        recalls.append(
            (random.beta(3, 2, 500) >= threshold_for_recall(np.arange(240) < 120, scores, 0.95)).mean()
        )
    assert 0.95 <= np.mean(recalls) < 0.965


def test_a_frame_at_odds_with_its_neighbours_outranks_an_equally_sure_one():
    probabilities = [0.9] * 5 + [0.1] + [0.9] * 5 + [0.1] * 10
    assert instructive_frames(np.arange(21.0), probabilities, 0.5)[0] == {
        "seconds": 5,
        "probability": 0.1,
        "disagreement": 1,
    }


def test_a_video_puts_forward_its_likely_animals_beside_its_doubts():
    probabilities = np.repeat([0.5] * 20 + [0.02, 0.9, 0.02], 5)
    chosen = instructive_frames(np.arange(len(probabilities)) * 2.0, probabilities, 0.3)
    assert {0.5, 0.9} <= {frame["probability"] for frame in chosen}


def test_a_crowd_of_doubtful_empties_does_not_hide_the_likely_animals():
    probabilities = np.array([0.5] * 6000 + [0.9] * 20 + [0.9999] * 20)
    candidates = [
        QueueCandidate(one, value_if_rare=other) for one, other in both_values(probabilities, 0.5).T
    ]
    assert probabilities[rank(candidates, 8)].tolist() == [0.5, 0.9, 0.9, 0.9] * 2
    assert set(probabilities[rank(candidates, 8, [True, True, False])]) == {0.5}, "animals are not rare here"


def test_the_queue_spreads_across_videos_and_embeddings():
    one_video = [QueueCandidate(1 - index / 100, "a", "a", index / 3) for index in range(10)]
    assert rank([*one_video, QueueCandidate(0.6, "b", "b")], 2) == [0, 10]
    east, north = np.eye(2, dtype=np.float32)
    assert rank(
        [
            QueueCandidate(1, peak_embedding=east),
            QueueCandidate(0.9, peak_embedding=east),
            QueueCandidate(0.5, peak_embedding=north),
        ],
        3,
    ) == [
        0,
        2,
        1,
    ]
    assert rank([], 5) == []


@given(st.lists(st.tuples(st.floats(0, 1.5), st.sampled_from("abc"), st.floats(0, 20))), st.integers(1, 30))
def test_the_queue_never_repeats(entries, count):
    picks = rank([QueueCandidate(value, video, video, seconds) for value, video, seconds in entries], count)
    assert len(set(picks)) == len(picks) == min(count, len(entries))
