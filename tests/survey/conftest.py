import uuid
from types import SimpleNamespace

import fiftyone as fo
import pytest

import fiftyone_mwd as mwd
from fiftyone_mwd.survey.store.changes import PEOPLES_WORK
from fiftyone_mwd.survey.store.opening import open_survey
from tests.support import footage

CLOCK = {"creation_time": "2024-07-01T09:00:00Z"}


@pytest.fixture(scope="session")
def sorted_season(tmp_path_factory, validated):
    card = tmp_path_factory.mktemp("exports") / "card"
    seen_twice = [*range(60, 91), *range(270, 291)]
    footage.write_video(card / "reef" / "animal.mp4", 360, animal=seen_twice, sound_seconds=12, tags=CLOCK)
    footage.write_video(card / "reef" / "water.mp4", 60, seed=50, tags=CLOCK)
    footage.cut(footage.write_video(card / "reef" / "flat.mp4", 20, seed=60))
    footage.cut(
        footage.write_video(card / "reef" / "short.mp4", 60, seed=70, muxer={"movflags": "faststart"})
    )
    footage.write_still(card / "=1+1.jpg", footage.ANIMAL_AT, seed=1)
    footage.write_still(card / "bay" / "<b>water.jpg", seed=2)
    (card / "bay" / "copy.jpg").write_bytes((card / "bay" / "<b>water.jpg").read_bytes())
    scored = mwd.sort(card, name=f"season-{uuid.uuid4().hex[:8]}", model=validated).scored
    scored.images.add_sample_field("mwd_individual", fo.StringField)
    return SimpleNamespace(
        card=card, videos=scored.videos, images=scored.images, survey=open_survey(scored.videos)
    )


@pytest.fixture
def season(sorted_season):
    """Shared, as sorting is slow. Each test finds it with no verdicts, and with its own model."""
    survey, output = sorted_season.survey, sorted_season.survey.model()
    yield sorted_season
    survey.activate("mwd", output)
    for field in {column.name for column in PEOPLES_WORK} & set(survey.images.dataset.get_field_schema()):
        survey.images.dataset.clear_sample_field(field)
    for key in survey.settings.list_keys():
        if key.startswith("audit"):
            survey.settings.delete(key)


@pytest.fixture
def as_starter(season, tiny):
    """The same scores, said to be the starter's, whose weights would need a download."""
    changes = {"imagenet_classes": (1, 2), "model_folder": str(tiny.folder)}
    season.survey.activate("mwd", season.survey.model().model_copy(update=changes))
    return season
