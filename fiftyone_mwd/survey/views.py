"""The saved views that a survey opens with."""

from collections.abc import Sequence

import fiftyone as fo
from fiftyone import ViewField

from fiftyone_mwd.survey import fields as F
from fiftyone_mwd.survey.scorers import Scorers
from fiftyone_mwd.survey.survey import Survey
from fiftyone_mwd.survey.table import now, root_dataset

RANKED = "Ranked"
_OURS = " Kept up to date by mwd."


def uncertain_range(threshold: float) -> tuple[float, float]:
    """From a third of the threshold's odds to three times them."""
    odds = threshold / (1 - threshold)
    return round(odds / (3 + odds), 4), round(3 * odds / (1 + 3 * odds), 4)


def view_name(name: str, fields: F.OutputFields) -> str:
    return name if fields.prefix == F.DEFAULT_FIELD else f"{name} ({fields.prefix})"


def save_views(survey: Survey, fields: F.OutputFields) -> None:
    scorers = Scorers(survey, fields)
    for table in survey.tables:
        for name, (view, description) in _views(table.dataset, fields, scorers).items():
            keep_view(view_name(name, fields), view, description)


def is_ours(description: str | None) -> bool:
    return (description or "").endswith(_OURS)


def keep_view(name: str, view: fo.DatasetView, description: str) -> None:
    """Saves the view unless a user's own has that name, or ours has this description already."""
    dataset, description = root_dataset(view), description + _OURS
    taken = next(
        (saved for saved in dataset.list_saved_views(info=True) if _same_slug(saved["name"], name)), None
    )
    if taken is None or (is_ours(taken["description"]) and taken["description"] != description):
        dataset.save_view(name, view, description=description, overwrite=True)


def keep_list(name: str, dataset: fo.Dataset, ids: Sequence[str], description: str) -> None:
    keep_view(
        name, dataset.select(ids, ordered=True), f"{description} As of {now():%Y-%m-%d %H:%M:%S.%f} UTC."
    )


def _same_slug(one: str, other: str) -> bool:
    return fo.core.utils.to_slug(one) == fo.core.utils.to_slug(other)


def _views(
    dataset: fo.Dataset, fields: F.OutputFields, scorers: Scorers
) -> dict[str, tuple[fo.DatasetView, str]]:
    """Each description states all that its view depends on, so an unchanged one needs no saving."""
    output = scorers.current
    low, high = uncertain_range(output.threshold)
    real = dataset.match(F.REAL) if dataset.media_type == "image" else dataset.view()
    by_other_model = ViewField(fields.run).exists() & ~ViewField(fields.run).starts_with(output.model_id)

    def ranked(where: dict[str, object]) -> fo.DatasetView:
        return real.match(where).sort_by(fields.prob, reverse=True)

    views = {
        RANKED: (real.sort_by(fields.prob, reverse=True), "The likeliest first."),
        "Sightings": (ranked(scorers.where(sighted=True)), f"At or above the threshold: {scorers}."),
        "Low scores": (
            ranked({**scorers.where(sighted=False), F.STATUS: "done"}),
            f"Read to the end, and below the threshold: {scorers}. That is no proof of absence.",
        ),
        "Uncertain": (
            ranked({fields.prob: {"$gte": low, "$lte": high}, fields.run: {"$regex": f"^{output.model_id}"}}),
            f"A probability from {low} to {high}, by {output.model_id}.",
        ),
        "Unreadable": (
            real.match({F.STATUS: {"$in": ["partial", "failed"]}}),
            "Files read in part or not at all.",
        ),
        "Stale": (real.match(by_other_model), f"Scored by another model than {output.model_id}."),
    }
    if dataset.media_type == "video":
        return views
    proposed = {F.ORIGIN: "negative", F.VERDICT: None}
    return views | {
        "Errors": (ranked({fields.outcome: {"$in": ["FN", "FP"]}}), "The model and a person disagree."),
        "Proposed negatives": (dataset.match(proposed), "Mark as empty those that show no animal."),
    }
