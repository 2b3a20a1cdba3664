"""Saving a video's telemetry, so that it outlasts the original."""

import hashlib
from collections.abc import Callable
from pathlib import Path

import av

from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.files import written_whole
from fiftyone_mwd.media.container import open_video, telemetry_tracks


def save_telemetry(original: Path, destination: Path, pulse: Callable[[], None] = lambda: None) -> None:
    """Copies the whole tracks into a MOV file of their own, and reads that back."""
    container, _ = open_video(original)
    copied, found = hashlib.sha256(), hashlib.sha256()
    with container, written_whole(destination) as draft:
        tracks = telemetry_tracks(container)
        for stream in container.streams:
            if stream not in tracks:
                stream.discard = av.stream.Discard.all  # or the picture's gigabytes are read too
        with av.open(str(draft), "w", options={"movflags": "use_metadata_tags"}) as output:
            output.metadata.update(container.metadata)
            copies = {track.index: output.add_stream_from_template(track) for track in tracks}
            for track in tracks:
                copies[track.index].metadata["handler_name"] = track.metadata.get("handler_name", "")
            for packet in container.demux(*tracks):
                pulse()
                if packet.size:
                    copied.update(bytes(packet))
                    packet.stream = copies[packet.stream.index]
                    output.mux(packet)
        with av.open(str(draft)) as saved:
            for packet in saved.demux(*telemetry_tracks(saved)):
                found.update(bytes(packet))
        if copied.digest() != found.digest():
            raise MwdError("its telemetry could not be copied")
