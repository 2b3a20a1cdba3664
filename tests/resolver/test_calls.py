from pathlib import Path
from types import SimpleNamespace

from hypothesis import given, settings
from hypothesis import strategies as st

from fiftyone_mwd.resolver.answers import Answer
from fiftyone_mwd.resolver.calls import all_sightings, call_file, called_frames, reason_to_keep
from fiftyone_mwd.resolver.footage import Footage, Frame, Run, Scorer
from fiftyone_mwd.scoring.sightings import find_sightings

RATE, EVERY, SCORED = 10, 10, 12
LAST = SCORED * EVERY - 1


def video(probabilities, answers=(), *, trusted=True, status="done"):
    frames = [Frame(index * EVERY + 1, float(index), p) for index, p in enumerate(probabilities)]
    runs = find_sightings(range(len(frames)), probabilities, 0.5, gap_seconds=1)
    return Footage(
        media_id="id",
        kind="video",
        path=Path("a.mp4"),
        names=("a.mp4",),
        own_name="a.mp4",
        status=status,
        source=SimpleNamespace(frames=lambda: frames),
        duration_seconds=SCORED,
        frame_rate=RATE,
        scorer=Scorer("model", 0.5, 1, None if trusted else "no evidence", is_audited=trusted),
        runs=tuple(Run(r.start_seconds, r.end_seconds, r.best, probabilities[r.best]) for r in runs),
        answers=tuple(answers),
    )


@st.composite
def answers(draw):
    first, at, last = sorted(draw(st.integers(0, LAST)) / RATE for _ in range(3))
    label = draw(st.sampled_from(["present", "empty", "unusable"]))
    scope = draw(st.sampled_from(["frame", "sighting", "video"]))
    span = {"frame": None, "sighting": (first, last), "video": (0, LAST / RATE)}[scope]
    return Answer(
        label, at, scope, span, elsewhere=(scope, label) == ("video", "present") and draw(st.booleans())
    )


videos = st.builds(
    video,
    st.lists(st.sampled_from([0.1, 0.1, 0.9]), min_size=SCORED, max_size=SCORED),
    st.lists(
        answers(), max_size=4, unique_by=lambda a: "whole" if a.scope == "video" else (a.scope, a.seconds)
    ),
    trusted=st.booleans(),
    status=st.sampled_from(["done", "partial"]),
)


@settings(max_examples=300)
@given(videos)
def test_no_animal_is_lost_and_no_absence_is_invented(footage):
    sightings, call = all_sightings(footage), call_file(footage)
    called = list(called_frames(footage, footage.source.frames()))
    positive = [frame.seconds for frame, own in called if own.label == "present"]
    seen = [a.seconds for a in footage.answers if a.has_animal and a.scope != "video"]
    assert all(any(s.start_seconds <= time <= s.end_seconds for s in sightings) for time in positive + seen)
    if any(answer.has_animal for answer in footage.answers):
        assert (call.label, call.decided_by) == ("present", "person")
    if footage.status != "done":
        assert call.label != "empty" and reason_to_keep(footage)
    if footage.scorer.doubt:
        assert all(
            own.decided_by == "person" for own in (call, *(c for _, c in called)) if own.label == "empty"
        )
        assert reason_to_keep(footage) or any(
            a.scope == "video" and a.label == "empty" for a in footage.answers
        )
        assert call.label != "empty" or not reason_to_keep(footage)


def test_an_animal_that_the_model_missed_keeps_the_whole_video():
    footage = video([0.9] + [0.1] * 11, [Answer("present", 5, "video", (0, 11.9), elsewhere=True)])
    assert [(s.start_seconds, s.end_seconds) for s in all_sightings(footage)] == [(0, SCORED)]
    assert reason_to_keep(footage) and reason_to_keep(video([0.1] * 12, [Answer("present", 5)]))


def test_a_verdict_on_one_frame_speaks_for_that_frame_alone():
    footage = video([0.1, 0.9, 0.9, 0.9, 0.1], [Answer("empty", 1)])
    assert [(s.start_seconds, s.end_seconds, s.decided_by) for s in all_sightings(footage)] == [
        (1.5, 3.5, "model")
    ]
