"""Decoding and shrinking H.264 and HEVC on an NVIDIA GPU, through the NVDEC decoders in PyAV's Linux wheel."""

import av
import numpy as np
from av import VideoStream
from av.video.codeccontext import VideoCodecContext

from fiftyone_mwd.media.info import Picture, Size

DECODERS = {"h264": "h264_cuvid", "hevc": "hevc_cuvid"}
_AGREEING_LEVELS = 4


class NotForTheGpu(Exception):
    """The CPU must read this video, from its start."""


def open_decoder(stream: VideoStream, size: Size) -> VideoCodecContext:
    """The GPU's scaler skips pixels when it shrinks by more than half, so it stops there and the CPU does the rest."""
    source = stream.codec_context
    decoder = av.CodecContext.create(DECODERS[source.name], "r")
    assert isinstance(decoder, VideoCodecContext)
    decoder.extradata, decoder.width, decoder.height = source.extradata, source.width, source.height
    width, height = (
        min(full, max(wanted, full // 2)) // 2 * 2
        for full, wanted in zip((source.width, source.height), size, strict=True)
    )
    decoder.options = {"resize": f"{width}x{height}"}
    decoder.open()
    return decoder


def agree(one: Picture, other: Picture) -> bool:
    """Whether two decoders gave the same picture, but for their scaling."""
    return float(np.abs(one.astype(np.int16) - other).mean()) <= _AGREEING_LEVELS
