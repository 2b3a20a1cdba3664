"""What the Deployments panel and the Timeline show of deployments."""

import math
from typing import cast

from typing_extensions import TypedDict  # pydantic reads no other before Python 3.12

from fiftyone_mwd.deployments.layout import Layout
from fiftyone_mwd.deployments.placing import Deployments
from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.survey.deployments.editing import DeploymentChange, change_deployments
from fiftyone_mwd.survey.deployments.listing import DeploymentRow, rows_of
from fiftyone_mwd.survey.footage.places import deployments_of, notes_on, video_deployments
from fiftyone_mwd.survey.store.records import Video
from fiftyone_mwd.survey.store.survey import Survey


class SheetRow(TypedDict):
    key: str
    """Stays the same when it is renamed."""
    facts: DeploymentRow
    video: str | None
    """The one in which its counted time starts."""


class SheetTable(TypedDict):
    rows: list[SheetRow]
    notes: list[str]


class ChapterBar(TypedDict):
    """In seconds on the deployment's timeline."""

    video: str
    name: str
    start: float
    end: float


class DeploymentTimeline(TypedDict):
    facts: DeploymentRow
    chapters: list[ChapterBar]
    """Of the open video's camera."""
    open: ChapterBar
    soak_end: float | None


class StoredChange(TypedDict):
    changed: bool
    words: str


def sheet_table(survey: Survey) -> SheetTable:
    places = deployments_of(survey)
    layouts = list(places.layouts.values())
    ids = {video.key: str(video.id) for video in survey.videos.only(Video.media_id).find()}

    def starting_video(layout: Layout, start: float) -> str | None:
        return next(
            (ids.get(one.original.media_id) for one in layout.chapters if one.end_seconds > start), None
        )

    rows = [
        SheetRow(
            key=layout.first.media_id, facts=_plain(row), video=starting_video(layout, row.start_seconds)
        )
        for layout, row in zip(layouts, rows_of(survey, places, layouts), strict=True)
    ]
    return {"rows": rows, "notes": notes_on(places)}


def edit_rows(survey: Survey, keys: list[str], cells: dict[str, str], *, confirm: bool) -> StoredChange:
    def chosen(places: Deployments) -> list[Layout]:
        return [_layout_of(places, key) for key in keys]

    return _stored(change_deployments(survey, chosen, cells, confirm=confirm))


def deployment_timeline(survey: Survey, video_id: str) -> DeploymentTimeline:
    places, key = video_deployments(survey), _key_of(survey, video_id)
    layout = _layout_of(places, key)
    files = [one for one in layout.videos if one.camera == layout.files[key].camera]
    samples = survey.videos.only().by_media_id(file.original.media_id for file in files)
    bars = {
        file.original.media_id: ChapterBar(
            video=str(samples[file.original.media_id].id) if file.original.media_id != key else video_id,
            name=file.original.path.name,
            start=file.start_seconds,
            end=file.end_seconds,
        )
        for file in files
        if file.original.media_id in (key, *samples)
    }
    soak_end = places.counted_time(layout).soak_end_seconds
    return {
        "facts": _plain(rows_of(survey, places, [layout])[0]),
        "chapters": list(bars.values()),
        "open": bars[key],
        "soak_end": soak_end if math.isfinite(soak_end) else None,
    }


def edit_from_video(survey: Survey, video_id: str, cells: dict[str, str], *, confirm: bool) -> StoredChange:
    key = _key_of(survey, video_id)
    change = change_deployments(
        survey, lambda places: [_layout_of(places, key)], cells, confirm=confirm, read=video_deployments
    )
    return _stored(change)


def _plain(row: DeploymentRow) -> DeploymentRow:
    """The App's server sends dictionaries only, and the panels' types come from the class."""
    return cast(DeploymentRow, vars(row))


def _stored(change: DeploymentChange) -> StoredChange:
    return {"changed": bool(change.settings), "words": str(change)}


def _key_of(survey: Survey, video_id: str) -> str:
    video = survey.videos.only(Video.media_id).get(video_id)
    return video.key if video else ""


def _layout_of(places: Deployments, key: str) -> Layout:
    if key not in places.originals:
        raise MwdError("It is no longer in the survey.")
    return places.layout_of(key)
