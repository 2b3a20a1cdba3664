"""The `set_deployment` verb: a person's changes to the facts and the counted time of deployments."""

import datetime as dt
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from fiftyone_mwd.deployments import cells
from fiftyone_mwd.deployments.counted import EDGES, Edge, Trim
from fiftyone_mwd.deployments.facts import Edit
from fiftyone_mwd.deployments.layout import Layout
from fiftyone_mwd.deployments.placing import Deployments
from fiftyone_mwd.deployments.sheet import Facts, facts_of_rows
from fiftyone_mwd.errors import MwdError, plural, some_of
from fiftyone_mwd.progress import OnProgress, silent
from fiftyone_mwd.survey.answers.history import Action
from fiftyone_mwd.survey.answers.settings_history import change_setting
from fiftyone_mwd.survey.deployments.listing import layouts_within, uncounted_sentences
from fiftyone_mwd.survey.footage.places import CHANGES_KEY, Changes, deployments_of, stored_changes
from fiftyone_mwd.survey.footage.preparing import prepare
from fiftyone_mwd.survey.scoring.counted_time import follow_counted_time
from fiftyone_mwd.survey.store.datasets import Samples
from fiftyone_mwd.survey.store.survey import Survey

Cell = str | float | None
"""As it would be written in the sheet. None leaves it as it is, and "" empties it."""
_FACTS_OF_COLUMN = {
    "name": ("deployment",),
    "date": ("day", "true_start"),
    "position": ("latitude", "longitude"),
    "depth": ("depth_m",),
    "soak_time": ("soak_seconds",),
    **{name: (name,) for name in ("time_zone", "site", "location", "bait", "status", "observer")},
}
COLUMNS = (*_FACTS_OF_COLUMN, *EDGES)
_KEPT = ("latitude", "longitude", "true_start")
"""These outrank the file's own as edits, so they stay edits even where the sheet says the same."""
_FILES_THAT_HOLD_AN_EDIT = 3  # so that it outlasts the loss of one


@dataclass(frozen=True)
class DeploymentChange(Action):
    notes: Sequence[str] = ()

    def __str__(self) -> str:
        return " ".join([f"Stored {self.summary}." if self.settings else "Nothing changed.", *self.notes])


def set_deployment(
    samples: Samples,
    deployment: str | Sequence[str] | None = None,
    *,
    name: str | None = None,
    date: dt.date | str | None = None,
    time_zone: Cell = None,
    site: str | None = None,
    location: str | None = None,
    position: tuple[float, float] | str | None = None,
    depth: Cell = None,
    bait: str | None = None,
    status: str | None = None,
    observer: str | None = None,
    soak_time: Cell = None,
    start: Cell = None,
    end: Cell = None,
    confirm: bool = False,
    by: str | None = None,
    progress: OnProgress = silent,
) -> DeploymentChange:
    """Changes the deployments of those names, or else all with a file in `samples`. `undo` takes it back.

    Values are written as in the sheet, and "" empties one. `start` and `end` bound the time in the water, in seconds
    or as "12:30" on the timeline of all its chapters. `confirm` accepts those that were proposed.
    """
    given = {column: value for column, value in locals().items() if column in COLUMNS and value is not None}
    if not (given or confirm):
        raise MwdError(f"Give confirm, or any of {', '.join(COLUMNS)}.")
    survey, within = prepare(samples, progress)
    texts = {
        column: "; ".join(map(str, value)) if isinstance(value, tuple | list) else str(value)
        for column, value in given.items()
    }

    def chosen(places: Deployments) -> list[Layout]:
        if deployment is None:
            return layouts_within(survey, places, within)
        return [
            _layout_named(places, one)
            for one in ([deployment] if isinstance(deployment, str) else deployment)
        ]

    return change_deployments(survey, chosen, texts, confirm=confirm, by=by, report=progress)


def change_deployments(
    survey: Survey,
    chosen: Callable[[Deployments], list[Layout]],
    typed: Mapping[str, str],
    *,
    confirm: bool = False,
    by: str | None = None,
    report: OnProgress = silent,
    read: Callable[[Survey], Deployments] = deployments_of,
) -> DeploymentChange:
    if unknown := typed.keys() - set(COLUMNS):
        raise MwdError(f"A deployment has no {some_of(sorted(unknown))}. It has {', '.join(COLUMNS)}.")
    with survey.work.lock("history"):
        places, earlier = read(survey), stored_changes(survey)
        layouts = chosen(places)
        edits, trims, notes = dict(earlier.edits), dict(earlier.trims), list[str]()
        for layout in layouts:
            values = _typed_facts(places, layout, typed)
            if values.get("deployment"):  # those that get one name are joined, which takes one site for all
                values.setdefault("site", places.facts.of(layouts[0].first).site)
            if (other := _namesake(places, values.get("deployment"))) and other is not layout:
                values |= {"deployment": other.name, "site": places.facts.of(other.first).site}
                edits |= _edited(places, other, {"deployment": other.name})
                notes.append(f"{layout.name} is now a part of {other.name}.")
            edits |= _edited(places, layout, values) if values else {}
            # Among many, one of stills is passed over.
            if layout.chapters or len(layouts) == 1:
                trims |= _trimmed(places, layout, typed, confirm)
        what = " and ".join(typed).replace("_", " ") or "counted time"
        whose = layouts[0].name if len(layouts) == 1 else plural(len(layouts), "deployment")
        action = change_setting(
            survey, CHANGES_KEY, Changes(edits=edits, trims=trims), f"the {what} of {whose}", by=by
        )
    follow_counted_time(survey, report)
    if trims != earlier.trims or "soak_time" in typed:
        places = read(survey)
        notes += uncounted_sentences(
            survey, places, [places.layout_of(one.first.media_id) for one in layouts]
        )
    return DeploymentChange(**vars(action), notes=notes)


def _namesake(places: Deployments, name: str | None) -> Layout | None:
    plain = " ".join((name or "").split()).casefold()
    alike = (layout for layout in places.layouts.values() if layout.name.casefold() == plain)
    return places.layouts.get(name or "") or next(alike, None)


def _layout_named(places: Deployments, name: str) -> Layout:
    if layout := _namesake(places, name):
        return layout
    raise MwdError(
        f"There is no deployment named {name!r}. There are {some_of(list(places.layouts)) or 'none'}."
    )


def _typed_facts(places: Deployments, layout: Layout, typed: Mapping[str, str]) -> dict[str, Any]:
    row = {column: text.strip() for column, text in typed.items()} | {
        "deployment": typed.get("name", "").strip()
    }
    row["latitude"], row["longitude"] = cells.split_position(row.get("position", ""))
    if cells.has_time_of_day(row.get("date", "")):
        row["true_start"] = row["date"]
    (facts,) = facts_of_rows([cells.TypedCells.of(layout.name, row)])
    values = {name: getattr(facts, name) for column in typed for name in _FACTS_OF_COLUMN.get(column, ())}
    start = places.time_of(layout.first.media_id).start
    if facts.day and not facts.true_start and isinstance(start, dt.datetime):  # or the clock would outrank it
        values["true_start"] = dt.datetime.combine(facts.day, start.time())
    return values


def _edited(places: Deployments, layout: Layout, values: Mapping[str, Any]) -> dict[str, Edit]:
    edits = {}
    for recording in layout.recordings:
        first, earlier = recording.files[0], places.facts.edit_of(recording)
        standing, given = places.facts.edited(first) | dict(values), places.facts.given(first)
        standing = {
            name: value for name, value in standing.items() if value != getattr(given, name) or name in _KEPT
        }
        if standing.get("latitude", 0) is None and given.latitude is None:  # the file's own shows again
            del standing["latitude"], standing["longitude"]
        edit = Edit(
            deployment=earlier.deployment
            if earlier and "true_start" not in values
            else layout.first.media_id,
            changed=sorted(standing),
            facts=Facts(**standing),
            over=Facts(**{name: getattr(given, name) for name in standing}),
        )
        for at, file in enumerate(recording.files):
            if at < _FILES_THAT_HOLD_AN_EDIT or file.media_id in places.facts.edits:
                edits[file.media_id] = edit
    return edits


def _trimmed(places: Deployments, layout: Layout, typed: Mapping[str, str], confirm: bool) -> dict[str, Trim]:
    """An edge that was not touched stays as it was decided."""
    time = places.counted_time(layout)
    now: dict[Edge, float] = {"start": time.effort_start_seconds, "end": time.haul_seconds}
    confirmed = [
        edge for edge in EDGES if confirm and edge not in typed and time.decided_by[edge] == "proposal"
    ]
    moved = {edge: _seconds(layout, edge, typed[edge]) for edge in EDGES if edge in typed}
    if moved and (now | moved)["start"] >= (now | moved)["end"]:
        raise MwdError(f"{layout.name} must start before it ends.")
    trims = {}
    for video in layout.videos if moved or confirmed else ():
        key = video.original.media_id
        proposed = places.trims.proposed.get(key, Trim())
        own: dict[str, float | None] = {edge: getattr(proposed, edge) for edge in confirmed}
        own |= {edge: video.own_seconds(seconds) for edge, seconds in moved.items()}
        trims[key] = places.trims.corrected.get(key, Trim()).model_copy(update=own)
    return trims


def _seconds(layout: Layout, edge: Edge, text: str) -> float:
    """On the timeline. An empty cell leaves nothing out."""
    if not layout.chapters:
        raise MwdError(f"{layout.name} holds stills only, and all of those count.")
    first, last = min(v.start_seconds for v in layout.videos), max(v.end_seconds for v in layout.videos)
    text = text.strip()
    row = cells.TypedCells.of(
        layout.name, {edge: f"{text.replace(':', ' min ')} s" if text.count(":") == 1 else text}
    )
    seconds = cells.seconds_in(row, edge, bare_unit="s")
    if seconds is None:
        return first if edge == "start" else last
    if seconds < 0 or (edge == "start" and seconds >= last):
        raise MwdError(
            f"The {edge} of {layout.name} must lie between 0 and {last:,.1f} seconds, not {text!r}."
        )
    return seconds
