"""Which other surveys a round includes, and whether it forgets answers that the current model was trained on."""

import shlex
from collections.abc import Sequence
from contextlib import suppress
from typing import TypeAlias

import fiftyone as fo

from fiftyone_mwd.errors import MwdError, plural
from fiftyone_mwd.model.folder import Model
from fiftyone_mwd.survey.answers.resolver import Resolver
from fiftyone_mwd.survey.store.datasets import FORMAT_KEY, SURVEY_FORMAT, as_collection
from fiftyone_mwd.survey.store.opening import HALF_RESTORED, find_in_any_state
from fiftyone_mwd.survey.store.rounds import rounds_of
from fiftyone_mwd.survey.store.scores import DEFAULT_FIELD
from fiftyone_mwd.survey.store.survey import Survey, is_the_same_target
from fiftyone_mwd.training.examples import is_blurred_key

Include: TypeAlias = Sequence[str | fo.Dataset] | str | fo.Dataset | None
"""Surveys, by name or by either of their datasets. None stands for those of the last round."""

_HOW_TO_STOP = "To train without it, use --no-include or include=[], or take it out of the form."


def last_included(survey: Survey) -> list[str]:
    return [name for latest in rounds_of(survey)[-1:] for name in latest.included]


def included_surveys(survey: Survey, include: Include) -> list[Survey]:
    """Checks them, and changes nothing in them."""
    remembered = last_included(survey)
    asked = [include] if isinstance(include, str | fo.core.collections.SampleCollection) else include
    others: dict[str, Survey] = {}
    for one in remembered if asked is None else asked:
        try:
            other = _readable(one)
        except MwdError as error:
            if isinstance(one, str) and one in remembered:
                raise MwdError(f"The last round included {one}. {error} {_HOW_TO_STOP}") from None
            raise
        if other.name == survey.name:
            raise MwdError(f"{survey.name} always trains on its own answers. Include another survey.")
        others[other.name] = other
    _require_one_target([survey, *others.values()])
    if others:
        fo.load_dataset(survey.name)  # the App opens the survey that was loaded last
    return list(others.values())


def forgotten_sentence(survey: Survey, others: Sequence[Survey], field: str = DEFAULT_FIELD) -> str:
    """A round learns from answers alone, so what the current model knows from any others would be lost unnoticed."""
    active, model = survey.model(field), None
    with suppress(MwdError):  # its folder may be gone
        model = active.load() if active and not active.is_starter else None
    if model is None:
        return ""
    sources, here = _surveys_behind(model), {survey.name, *(other.name for other in others)}
    if own_round := next((one for one in rounds_of(survey) if one.model_id == model.id), None):
        sources = [survey.name, *own_round.included]  # the card has its name of that day
    missing = [name for name in sources if name not in here]
    if sources and not missing:
        return ""
    answered = {image.media_id for one in (survey, *others) for image in Resolver(one).reviewed}
    taught = (key for key in model.examples.get("train", ()) if not is_blurred_key(key))
    if not (count := sum(key not in answered for key in taught)):
        return ""
    lost = f"The earlier model, {model.card.name}, learnt from {plural(count, 'answer')} that this round leaves out"
    if not missing:
        return f"{lost}. To keep them, include the survey that holds them (--include NAME), or import its labels."
    flags = " ".join(f"--include {shlex.quote(name)}" for name in [*(one.name for one in others), *missing])
    return (
        f"{lost}. To keep them, include {' and '.join(missing)} in the form, "
        f"or run: mwd train --name {shlex.quote(survey.name)} {flags}"
    )


def _surveys_behind(model: Model) -> list[str]:
    """Empty if it was trained from a table, or before cards named them."""
    training = model.card.training or {}
    return [training["survey"], *training.get("included", ())] if training.get("survey") else []


def _readable(samples: str | fo.Dataset) -> Survey:
    if not isinstance(dataset := as_collection(samples), fo.Dataset):
        raise MwdError("Include a whole survey, by its name or its dataset, and not a view of it.")
    other = find_in_any_state(dataset)
    if other is None:
        raise MwdError(f"{dataset.name} is not a survey, so it has no answers to include.")
    if other.settings.get(HALF_RESTORED):
        raise MwdError(f"{other.name} is only partly restored. Repeat mwd restore, or let it finish.")
    if other.settings.get(FORMAT_KEY) != SURVEY_FORMAT:
        raise MwdError(
            f"{other.name} is from an earlier release. Open it once, with: mwd app {shlex.quote(other.name)}"
        )
    other.recorded_work.require(other.name)
    return other


def _require_one_target(surveys: Sequence[Survey]) -> None:
    stated = [(one.name, one.target) for one in surveys if one.target]
    for name, target in stated[1:]:
        if not is_the_same_target(target, stated[0][1]):
            raise MwdError(
                f"{name} is about {target!r} and {stated[0][0]} about {stated[0][1]!r}, so their answers cannot "
                "be mixed: a picture that is empty for one may show the other's animal. "
                "`mwd amend` corrects a target's spelling."
            )
