"""Our models in FiftyOne's own calls."""

import fiftyone as fo
import numpy as np
import pytest

import fiftyone_mwd as mwd
from tests.support import footage


@pytest.fixture(params=["tiny", "indexed"])
def model(request):
    return mwd.load_model(request.getfixturevalue(request.param).folder)


@pytest.fixture
def photos(tmp_path):
    places, dataset = [footage.ANIMAL_AT, (0.3, 0.6), None], fo.Dataset()
    dataset.add_samples(
        fo.Sample(str(footage.write_still(tmp_path / f"{n}.png", place, seed=n)))
        for n, place in enumerate(places)
    )
    return dataset


def test_apply_model_gives_the_scores_and_heatmaps_that_our_verb_gives(photos, model):
    photos.apply_model(model, "call", skip_failures=False)
    photos.apply_model(model.heatmaps, "where", batch_size=2, skip_failures=False)
    mwd.score(photos, model=model)
    assert photos.values("call.label") == ["present", "present", "low score"]
    assert photos.values("call.confidence") == pytest.approx(photos.values("mwd_prob"), abs=1e-4)
    assert np.allclose(photos.values("where.map"), photos.values("mwd_heatmap.map"), atol=1)


def test_embeddings_put_the_animals_together(photos, model):
    one, other, water = photos.compute_embeddings(model, batch_size=2, skip_failures=False)
    assert one @ other > max(one @ water, other @ water) and one @ one == pytest.approx(1, abs=1e-4)
    assert photos.limit(1).compute_embeddings(model)[0] == pytest.approx(one, abs=1e-4)
