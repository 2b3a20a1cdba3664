"""The model whose encoder made a survey's index."""

from dataclasses import dataclass
from datetime import datetime

from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.model.head import Head
from fiftyone_mwd.scoring.index import Index
from fiftyone_mwd.survey.store.scores import DEFAULT_FIELD
from fiftyone_mwd.survey.store.survey import Survey


@dataclass(frozen=True)
class IndexedModel:
    index: Index
    head: Head
    threshold: float


def indexed_model(survey: Survey, field: str = DEFAULT_FIELD) -> IndexedModel:
    """The active one, or if that has no index, the last that had."""
    active, earlier = survey.require_model(field), survey.remembered_models(field).values()
    for one in (active, *sorted(earlier, key=lambda one: one.in_use_since or datetime.min, reverse=True)):
        if one.encoder_id and (encoder := (model := one.load()).encoder):
            index = Index(survey.work.index, encoder)
            if index.folder.exists():
                return IndexedModel(index, model.head, one.threshold)
    if active.encoder_id:
        raise nothing_indexed(survey)
    raise MwdError(
        f"{survey.name} has no index, as its model ({active.model_name}) keeps none. "
        "Score it with the starter or with a quick round, which do."
    )


def nothing_indexed(survey: Survey) -> MwdError:
    return MwdError(
        f"The index of {survey.name} holds none of this footage. Connect its drives and score it to make one."
    )
