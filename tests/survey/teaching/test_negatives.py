from pathlib import Path

import fiftyone as fo
import pytest
from fiftyone import ViewField as F

import fiftyone_mwd as mwd
from fiftyone_mwd.media.stills import read_still
from fiftyone_mwd.progress import silent
from fiftyone_mwd.survey.store.opening import open_survey
from fiftyone_mwd.survey.teaching.training_set import training_set

BOX = (0.52, 0.24, 0.21, 0.27)


@pytest.fixture
def positive(sorted_card):
    view = sorted_card.images.match({"mwd_source_name": "animal.jpg", "mwd_origin": "still"})
    mwd.mark(view, "present")
    return view


def negatives_that_train(images):
    return [example for example in training_set(open_survey(images), None, silent).examples if example.source]


def test_a_negative_is_a_linked_full_size_copy_without_the_animal(sorted_card, positive):
    images = sorted_card.images
    result = mwd.spawn_negatives(images, regions=[BOX])
    assert result.skipped == {"not marked present": 3}
    mwd.score(images)
    negative = images[result.accepted[0]]
    assert (negative.mwd_origin, negative.mwd_source) == ("negative", positive.first().mwd_media_id)
    assert negative.mwd_verdict.label == "empty" and negative.mwd_prob < 0.5 and negative.mwd_outcome is None
    assert read_still(Path(negative.filepath)).shape == (192, 256, 3)
    assert mwd.evaluate(images).reviewed.count == 1
    assert negative.id not in mwd.review_queue(images).values("id") + images.load_saved_view("Ranked").values(
        "id"
    )


def test_a_proposal_trains_only_once_accepted_and_goes_if_rejected(sorted_card, positive):
    images = sorted_card.images
    mwd.spawn_negatives(positive)
    assert negatives_that_train(images) == []
    mwd.mark(images.load_saved_view("Proposed negatives"), "present")
    assert not images.match(F("mwd_origin") == "negative")
    mwd.spawn_negatives(positive)
    mwd.mark(images.load_saved_view("Proposed negatives"), "empty")
    assert len(negatives_that_train(images)) == 1
    assert mwd.spawn_negatives(positive).skipped == {"with an accepted negative already": 1}


def test_every_detection_is_blurred_even_if_the_view_filters_some(sorted_card, positive):
    found = [
        fo.Detection(label="big", bounding_box=list(BOX)),
        fo.Detection(label="small", bounding_box=[0.1, 0.1, 0.1, 0.1]),
    ]
    positive.set_values("found", [fo.Detections(detections=found)])
    mwd.spawn_negatives(positive.filter_labels("found", F("label") == "big"), regions="found")
    (negative,) = negatives_that_train(sorted_card.images)
    assert len(negative.animals) == 2


@pytest.mark.parametrize(
    "withdraw", [lambda view: mwd.mark(view, None), lambda view: mwd.mark(view, "unusable")]
)
def test_a_negative_goes_with_its_sources_verdict(sorted_card, positive, withdraw):
    images = sorted_card.images
    path = Path(images[mwd.spawn_negatives(positive, regions=[BOX]).accepted[0]].filepath)
    withdraw(positive)
    assert not images.match(F("mwd_origin") == "negative") and not path.exists()
    mwd.undo(images)
    assert len(mwd.spawn_negatives(positive).accepted) == 1, "the regions that were drawn are kept"
