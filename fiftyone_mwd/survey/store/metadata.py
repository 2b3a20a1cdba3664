"""FiftyOne's own `metadata` of a file."""

import mimetypes
from contextlib import suppress

import fiftyone as fo

from fiftyone_mwd.media.container import HIGHEST_RATE
from fiftyone_mwd.media.info import Kind, MediaInfo, Size
from fiftyone_mwd.survey.store.columns import Document
from fiftyone_mwd.survey.store.records import File, Video

# Without a size and a rate, the App's grid calls ffprobe, which may not be there.
PLACEHOLDERS: dict[Kind, Document] = {
    "video": fo.VideoMetadata(frame_width=640, frame_height=360, frame_rate=25.0).to_dict(),
    "still": fo.ImageMetadata(width=640, height=360).to_dict(),
}


def jpeg_metadata(size: Size) -> Document:
    return PLACEHOLDERS["still"] | {"mime_type": "image/jpeg", "width": size[0], "height": size[1]}


def has_a_false_rate(file: File) -> bool:
    return (file.metadata.get("frame_rate") or 0) > HIGHEST_RATE


def metadata_from(file: File, info: MediaInfo) -> Document:
    """What a user had computed already stays."""
    stored = {name: value for name, value in file.metadata.items() if value is not None}
    is_users_own = not has_a_false_rate(file) and stored != PLACEHOLDERS[file.kind]
    mime_type = mimetypes.guess_type(file.path.name)[0]
    ours: Document = {"mime_type": mime_type, "width": info.width, "height": info.height, "num_channels": 3}
    if file.kind == "video":
        seconds, rate = info.seconds_from_header or 0.0, info.frame_rate or 25.0
        ours = {
            "mime_type": mime_type if str(mime_type).startswith("video/") else "video/mp2t",
            "frame_width": info.width,
            "frame_height": info.height,
            "frame_rate": rate,
            "duration": seconds,
            "total_frame_count": max(1, round(seconds * rate)),
            "encoding_str": info.encoding,
        }
    return ours | (stored if is_users_own else {}) | {"_cls": PLACEHOLDERS[file.kind]["_cls"]}


def take_size(file: File) -> None:
    with suppress(OSError):
        file.metadata = {**file.metadata, "size_bytes": file.path.stat().st_size}


def lengthen(video: Video, last_frame: int) -> None:
    """Where its header fell short."""
    if last_frame > video.frame_count:
        video.put("metadata.total_frame_count", last_frame)
        video.put("metadata.duration", last_frame / video.frame_rate)
