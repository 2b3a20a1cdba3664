"""Pictures made for people: heatmaps, why-images and notices."""

import textwrap

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from fiftyone_mwd.media.info import Picture, Size
from fiftyone_mwd.media.stills import fitted

Heatmap = NDArray[np.uint8]
"""Probability × 255, on a grid that covers the upright picture."""

HEAT_COLOUR = (255, 0, 140)
"""Water absorbs red first, so nothing down there is magenta."""
_SMOOTH_SIDE = 128


def smooth_heatmap(heatmap: Heatmap, picture_size: Size) -> Heatmap:
    """Enlarged enough that the App draws no visible blocks."""
    return cv2.resize(heatmap, fitted(picture_size, _SMOOTH_SIDE), interpolation=cv2.INTER_CUBIC)


def why_image(picture: Picture, heatmap: Heatmap, *, opacity: float = 0.5) -> Picture:
    """The heatmap enlarged and laid over the picture."""
    enlarged = cv2.resize(heatmap, picture.shape[1::-1], interpolation=cv2.INTER_CUBIC)
    weight = enlarged.astype(np.float32) * np.float32(opacity / 255)
    return cv2.blendLinear(picture, np.full_like(picture, HEAT_COLOUR), 1 - weight, weight)


def notice(title: str, text: str) -> Picture:
    """A tile that stands in for a picture which cannot be shown."""
    image = Image.new("RGB", (640, 360), (52, 40, 40))
    draw = ImageDraw.Draw(image)
    draw.text((40, 50), title, fill=(255, 170, 90), font=ImageFont.load_default(46))
    lines = textwrap.wrap(text.replace("×", "x"), 38, max_lines=4)
    draw.multiline_text((40, 125), "\n".join(lines), fill="white", font=ImageFont.load_default(30), spacing=8)
    return np.array(image)
