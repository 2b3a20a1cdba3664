from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

from hypothesis import given
from hypothesis import strategies as st

from fiftyone_mwd.deployments.counted import Trim, Trims
from fiftyone_mwd.deployments.placing import Deployments
from fiftyone_mwd.deployments.records import Original
from fiftyone_mwd.deployments.sheet import DeploymentSheet, Facts
from fiftyone_mwd.resolver.answers import Answer
from fiftyone_mwd.resolver.calls import all_sightings, call_file, reason_to_keep
from fiftyone_mwd.resolver.footage import Footage, Frame, Run, Scorer
from fiftyone_mwd.resolver.timelines import timelines
from fiftyone_mwd.scoring.sightings import find_sightings

SECONDS = 10


def timeline(*curves, proposed=None, corrected=None, soak=None, answers=()):
    """A curve is a chapter, with a letter a second: X for a high score. None is a missing chapter."""
    files = {
        n: Original(str(n), Path(f"/d/GX0{n + 1}0001.MP4"), duration_seconds=SECONDS, frame_rate=10)
        for n, curve in enumerate(curves)
        if curve
    }
    trims = [
        {str(n): Trim(start=span[0] - n * SECONDS, end=span[1] - n * SECONDS) for n in files} if span else {}
        for span in (corrected, proposed)
    ]
    sheet = DeploymentSheet(folders={"": Facts(soak_seconds=soak)})
    places = Deployments(sheet, files.values(), trims=Trims(*trims))
    (found,) = timelines(
        chapter(curves[n], file, places.of(file.media_id), answers if n == 0 else ())
        for n, file in files.items()
    )
    return found


def chapter(curve, file, place, answers):
    scores = [0.9 if letter == "X" else 0.1 for letter in curve.ljust(SECONDS)]
    frames = [Frame(10 * second + 1, float(second), p) for second, p in enumerate(scores)]
    runs = find_sightings(range(SECONDS), scores, 0.5, gap_seconds=1)
    return Footage(
        media_id=file.media_id,
        kind="video",
        path=file.path,
        names=(file.path.name,),
        own_name=file.path.name,
        status="done",
        source=SimpleNamespace(frames=lambda: frames),
        duration_seconds=SECONDS,
        frame_rate=10,
        place=place,
        scorer=Scorer("model", 0.5, 1, None, is_audited=True, stride=10),
        runs=tuple(Run(run.start_seconds, run.end_seconds, run.best, 0.9) for run in runs),
        answers=tuple(answers),
    )


def spans(found):
    return [(one.start_seconds, one.end_seconds, len(one.parts)) for one in found.sightings()]


def test_a_sighting_that_crosses_two_files_is_one_but_not_across_a_missing_chapter():
    assert spans(timeline("........XX", "XX...X")) == [(7.5, 11.5, 2), (14.5, 15.5, 1)]
    apart = timeline("........XX", None, "XX")
    assert (spans(apart), apart.effort_seconds) == ([(7.5, 9, 1), (20, 21.5, 1)], 20)


def test_time_on_deck_and_after_the_soak_is_left_out_and_times_run_from_the_start_of_effort():
    found = timeline("XX....X", "..X....X", corrected=(4, 20), soak=10)
    assert (spans(found), found.effort_seconds) == ([(1.5, 2.5, 1), (7.5, 8.5, 1)], 10)


def test_high_scores_in_proposed_deck_time_rule_out_absence_until_a_person_confirms_it():
    proposed, confirmed = (timeline("XX", ".", **{how: (4, 20)}) for how in ("proposed", "corrected"))
    assert call_file(proposed.chapters[0]).label == "low score" and proposed.doubt_of_absence()
    assert "seems to be on deck" in reason_to_keep(proposed.chapters[0])
    assert call_file(confirmed.chapters[0]).label == "empty"
    assert not (confirmed.doubt_of_absence() or reason_to_keep(confirmed.chapters[0]))


def test_an_animal_after_the_soak_allows_a_zero_but_keeps_its_file():
    found = timeline(".", "....X", soak=12)
    assert not (found.sightings() or found.doubt_of_absence())
    assert call_file(found.chapters[1]).label == "low score" and "soak" in reason_to_keep(found.chapters[1])


def test_an_animal_that_a_person_marked_on_deck_is_kept_apart():
    found = timeline(".", ".", proposed=(4, 20), answers=[Answer("present", 2.0)])
    assert not found.sightings() and found.doubt_of_absence()
    assert [part.sighting.best_seconds for part in found.uncounted_sightings()] == [2]
    assert call_file(found.chapters[0]).label == "present"


def test_a_second_camera_adds_neither_effort_nor_sightings():
    (left,) = timeline("..XX").chapters
    (both,) = timelines([left, replace(left, media_id="right", place=replace(left.place, camera=1))])
    assert (spans(both), both.effort_seconds) == ([(1.5, 3.5, 2)], SECONDS)


_CURVES = st.lists(st.text("..X", min_size=SECONDS, max_size=SECONDS), min_size=3, max_size=3)


@given(_CURVES, st.integers(0, 14), st.integers(15, 30))
def test_every_counted_high_score_is_in_one_sighting_and_a_proposal_empties_no_file(curves, start, end):
    found = timeline(*curves, proposed=(start + 0.25, end - 0.25))
    assert found.effort_seconds == end - start - 0.5
    for second, letter in enumerate("".join(curves)):
        if letter == "X":
            holding = [span for span in spans(found) if span[0] <= second - start - 0.25 <= span[1]]
            assert len(holding) == (start < second < end)
    for curve, footage in zip(curves, found.chapters, strict=True):
        assert (call_file(footage).label == "empty") == ("X" not in curve)
        assert "X" not in curve or all_sightings(footage) or reason_to_keep(footage)
