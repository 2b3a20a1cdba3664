import uuid

import pytest

import fiftyone_mwd as mwd
from tests.support.baited import SPECIES, write_baited_card


@pytest.fixture(scope="session")
def baited_card(tmp_path_factory):
    return write_baited_card(tmp_path_factory.mktemp("baited") / "card")


@pytest.fixture
def counted(baited_card, name, knows_species):
    """Sorted by a model that knows both species."""
    return mwd.sort(baited_card, name=name, model=knows_species, species=SPECIES).scored


@pytest.fixture
def untaught(baited_card, name, validated):
    """Sorted by a model that finds discs, and knows no species."""
    return mwd.sort(baited_card, name=name, model=validated, species=SPECIES).scored


@pytest.fixture(scope="module")
def listed(baited_card, tiny):
    """Shared, for tests that store nothing."""
    return mwd.sort(baited_card, name=f"listed-{uuid.uuid4().hex[:8]}", model=tiny, species=SPECIES).scored
