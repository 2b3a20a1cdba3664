import json
from pathlib import Path

import numpy as np
import pytest
from fiftyone import ViewField as F
from hypothesis import given
from hypothesis import strategies as st

import fiftyone_mwd as mwd
from fiftyone_mwd.audit.design import Band, allocate, band_edges, bands_of, draw_more
from fiftyone_mwd.audit.estimate import answers_to_settle, estimate
from fiftyone_mwd.media.stills import read_still
from fiftyone_mwd.model.folder import EXAMPLES
from fiftyone_mwd.survey.audit_record import stored_audit
from fiftyone_mwd.survey.auditing import audit_estimate, waiting_for_audit
from fiftyone_mwd.survey.verdicts import record
from tests.support.footage import number_in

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


def answer_truly(survey, ids):
    """As if the animal were in the first frame of water.mp4 too, where the model sees none."""
    answers = []
    for sample in survey.images.with_ids(ids):
        number, name = number_in(read_still(Path(sample["filepath"]))), sample["mwd_source_name"]
        shown = {"animal.mp4": [*range(60, 91), *range(270, 291)], "water.mp4": [0]}.get(name, ())
        answers.append((sample["_id"], "present" if number in shown or name == "=1+1.jpg" else "empty"))
    return record(survey, answers, via="audit")


def test_only_blind_answers_count_and_a_census_is_exact(season, tmp_path):
    survey, total = season.survey, season.videos.count("frames.mwd_prob") + 2
    assert (waiting_for_audit(survey), audit_estimate(survey)) == ([], None)
    first = mwd.audit(season.videos, size=20, seed=0)
    assert (first.frames, first.drawn, first.estimate, first.unread_files) == (total, 20, None, 2)
    record(survey, [(sample_id, "present") for sample_id in waiting_for_audit(survey)], via="queue")
    assert (audit_estimate(survey).answered, len(waiting_for_audit(survey))) == (0, 20)
    mwd.undo(season.videos, answer_truly(survey, waiting_for_audit(survey)))
    answer_truly(survey, waiting_for_audit(survey)[:15])

    everything = mwd.audit(season.videos, size=500)
    assert (everything.drawn, everything.answered) == (total, 15)
    sightings = mwd.mark(season.videos.to_clips("mwd_sightings"), "unusable").sample_ids
    answer_truly(survey, waiting_for_audit(survey))
    assert season.images.select(sightings).values("mwd_verdict.label") == ["unusable"] * 2
    result = audit_estimate(survey)
    assert list(vars(result.estimate.recall).values()) == pytest.approx([8 / 9] * 3)
    assert (result.target_met, result.more_answers, waiting_for_audit(survey)) == (False, 0, [])
    assert (
        str(result.estimate.recall)
        in mwd.export(season.videos, "report", tmp_path / "r.html").path.read_text()
    )

    survey.set_output("mwd", survey.output().model_copy(update={"model_id": "another"}))
    assert audit_estimate(survey).estimate == result.estimate and "no longer in use" in str(
        audit_estimate(survey)
    )
    with pytest.raises(mwd.MwdError, match="Score the survey again"):
        mwd.audit(season.videos)


def test_trained_frames_stay_out_and_any_threshold_splits_exactly(season, tmp_path):
    video = season.videos.match(F("mwd_source_name") == "water.mp4")
    scores = sorted(video.values("frames.mwd_prob", unwind=True))
    season.survey.set_output("mwd", season.survey.output().model_copy(update={"threshold": scores[3]}))
    mwd.audit(video)
    kept = sum(band.frames for band in stored_audit(season.survey).bands if band.kept)
    assert kept == sum(score >= scores[3] for score in scores) < len(scores)

    trained = f"{video.first().mwd_media_id}@1.000000"
    (tmp_path / EXAMPLES).write_text(json.dumps({"train": [trained]}))
    season.survey.set_output("mwd", season.survey.output().model_copy(update={"model_folder": str(tmp_path)}))
    assert mwd.audit(video).drawn == len(scores) - 1
    assert trained not in {one.media_id for one in stored_audit(season.survey).drawn}
