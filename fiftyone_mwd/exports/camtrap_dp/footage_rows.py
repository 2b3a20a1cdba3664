"""The rows of deployments.csv and media.csv."""

import mimetypes
import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from fiftyone_mwd.deployments.records import NOTHING
from fiftyone_mwd.exports.camtrap_dp.columns import Row, tags
from fiftyone_mwd.exports.camtrap_dp.times import Period, has_a_sure_time, moment
from fiftyone_mwd.exports.observations import stable_id
from fiftyone_mwd.exports.positions import rounded_position, uncertainty_metres
from fiftyone_mwd.resolver.footage import Footage
from fiftyone_mwd.resolver.timelines import Timeline

_MISSING_VALUES = ("NA", "NaN", "nan")
_NO_BAIT = ("none", "no", "n", "false", "0", "unbaited", "no bait")
# The format allows no leading dot, slash or tilde and no two dots, and a spreadsheet would run a formula.
_FORBIDDEN_IN_PATHS = re.compile(r"^[./~=+\-@ \t]|(?<=\.)\.|[\r\n]")
_MEDIA_TYPES = dict.fromkeys((".ts", ".mts", ".m2ts"), "video/mp2t")


def deployment_id(timeline: Timeline, *, hides_sites: bool) -> str:
    if hides_sites:
        return str(stable_id(f"deployment/{timeline.chapters[0].media_id}"))
    return f"deployment {timeline.name}" if timeline.name in _MISSING_VALUES else timeline.name


def counted_files(timeline: Timeline) -> list[Footage]:
    return list({one.media_id: one for one in timeline.chapters if one.place.counted != NOTHING}.values())


def is_baited(timeline: Timeline) -> bool | None:
    bait = timeline.place.bait
    return None if bait is None else bait.lower() not in _NO_BAIT


def deployment_row(timeline: Timeline, files: Sequence[Footage], effort: Period, decimals: int | None) -> Row:
    place, bait = timeline.place, is_baited(timeline)
    position = rounded_position(place, decimals)
    assert position
    doubts = dict.fromkeys(doubt.partition(". ")[0] for one in files for doubt in one.place.doubts)
    is_unsure = not all(map(has_a_sure_time, files))
    row: Row = {
        "latitude": position[0],
        "longitude": position[1],
        "deploymentStart": effort[0],
        "deploymentEnd": effort[1],
        "cameraDepth": place.depth_m and abs(place.depth_m),
        "timestampIssues": is_unsure or (None if doubts else False),  # an assumption is no known fault
        "baitUse": bait,
        "deploymentTags": tags(bait=bait and place.bait, status=place.status),
        "deploymentComments": "; ".join(
            [*["the time zone or the time of day is not known"] * is_unsure, *doubts]
        ),
    }
    if decimals is not None:
        return row | {"coordinateUncertainty": uncertainty_metres(decimals)}
    return row | {"locationName": place.site, "deploymentGroups": tags(location=place.location)}


def media_row(footage: Footage, *, hides_sites: bool) -> Row:
    suffix = PurePosixPath(footage.name).suffix.lower()
    name = footage.media_id + suffix if hides_sites else footage.name
    return {
        "mediaID": footage.media_id,
        "timestamp": moment(footage, 0),
        "filePath": _FORBIDDEN_IN_PATHS.sub(lambda letter: f"%{ord(letter[0]):02X}", name),
        "filePublic": False,
        "fileName": PurePosixPath(name).name,
        "fileMediatype": _media_type("video" if footage.kind == "video" else "image", suffix),
        "mediaComments": "not read to the end" if footage.unread_reason else None,
    }


def _media_type(kind: str, suffix: str) -> str:
    known = _MEDIA_TYPES.get(suffix) or mimetypes.guess_type(f"file{suffix}")[0] or ""
    return known if known.startswith(f"{kind}/") else f"{kind}/x-{suffix[1:] or 'unknown'}"
