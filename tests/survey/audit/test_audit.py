import json

import pytest
from fiftyone import ViewField as F

import fiftyone_mwd as mwd
from fiftyone_mwd.media.stills import read_still
from fiftyone_mwd.model.folder import EXAMPLES
from fiftyone_mwd.survey.answers.verdicts import record
from fiftyone_mwd.survey.audit.auditing import audit_estimate, waiting_for_audit
from fiftyone_mwd.survey.audit.record import stored_audit
from tests.support.footage import number_in


def answer_truly(survey, ids):
    """As if the animal were in the first frame of water.mp4 too, where the model sees none."""
    answers = []
    for sample in survey.images.with_ids(ids):
        number, name = number_in(read_still(sample.path)), sample.name
        shown = {"animal.mp4": [*range(60, 91), *range(270, 291)], "water.mp4": [0]}.get(name, ())
        answers.append((sample.id, "present" if number in shown or name == "=1+1.jpg" else "empty"))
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

    survey.activate("mwd", survey.model().model_copy(update={"model_id": "another"}))
    assert audit_estimate(survey).estimate == result.estimate and "no longer in use" in str(
        audit_estimate(survey)
    )
    with pytest.raises(mwd.MwdError, match="Score the survey again"):
        mwd.audit(season.videos)


def test_trained_frames_stay_out_and_any_threshold_splits_exactly(season, tmp_path):
    video = season.videos.match(F("mwd_source_name") == "water.mp4")
    scores = sorted(video.values("frames.mwd_prob", unwind=True))
    season.survey.activate("mwd", season.survey.model().model_copy(update={"threshold": scores[3]}))
    mwd.audit(video)
    kept = sum(band.frames for band in stored_audit(season.survey).bands if band.kept)
    assert kept == sum(score >= scores[3] for score in scores) < len(scores)

    trained = f"{video.first().mwd_media_id}@1.000000"
    (tmp_path / EXAMPLES).write_text(json.dumps({"train": [trained]}))
    season.survey.activate("mwd", season.survey.model().model_copy(update={"model_folder": str(tmp_path)}))
    assert mwd.audit(video).drawn == len(scores) - 1
    assert trained not in {one.media_id for one in stored_audit(season.survey).drawn}
