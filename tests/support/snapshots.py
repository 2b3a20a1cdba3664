"""A survey's data in a form that two surveys can be compared in."""

import hashlib
from pathlib import Path

from fiftyone_mwd.survey.store.opening import open_survey

_VOLATILE = {"_id", "_sample_id", "_dataset_id", "_rand", "created_at", "last_modified_at", "at", "action"}


def snapshot(name):
    """Everything stored, with the files in the work folder standing as their hashes."""
    survey = open_survey(name)

    def plain(value):
        if isinstance(value, dict):
            return {
                key: plain(item) for key, item in value.items() if key not in _VOLATILE and item is not None
            }
        if isinstance(value, list):
            return [plain(item) for item in value]
        if isinstance(value, str) and value.startswith(str(survey.work.path)):
            return (
                hashlib.sha256(Path(value).read_bytes()).hexdigest()
                if Path(value).exists()
                else "not made yet"
            )
        return value

    videos = {
        video["mwd_media_id"]: plain(
            video
            | {"frames": list(survey.videos.frames.find({"_sample_id": video["_id"]}).sort("frame_number"))}
        )
        for video in survey.videos.samples.find({})
    }
    images = sorted(map(plain, survey.images.samples.find({})), key=lambda image: image["mwd_media_id"])
    return {"videos": videos, "images": images, "frames": survey.videos.frames.count_documents({})}


def differences(one, other, path=""):
    """The first few, as pytest takes minutes to show how two snapshots differ."""
    if isinstance(one, list) and isinstance(other, list):
        one, other = dict(enumerate(one)), dict(enumerate(other))
    if isinstance(one, dict) and isinstance(other, dict):
        return [
            found
            for key in one | other
            for found in differences(one.get(key), other.get(key), f"{path}/{key}")
        ][:8]
    return [] if one == other else [f"{path}: {str(one)[:80]} is not {str(other)[:80]}"]
