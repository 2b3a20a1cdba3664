"""Synthetic water, gear and camera faults. Pictures are float32 RGB in 0..255, at the encoder's size."""

from itertools import pairwise

import cv2
import numpy as np

from fiftyone_mwd.model.encoder import SMALL

WIDTH, HEIGHT = SMALL
_Y, _X = np.mgrid[0 : 1 : HEIGHT * 1j, 0 : 1 : WIDTH * 1j].astype(np.float32)


def log_uniform(random, low, high):
    return float(np.exp(random.uniform(np.log(low), np.log(high))))


def water_colour(random):
    """Mostly blue to green, sometimes the brown or grey of a harbour."""
    is_murky = random.random() < 0.2
    hue = random.uniform(20, 160) if is_murky else random.uniform(140, 230)
    saturation = random.uniform(0, 0.45) if is_murky else random.uniform(0.4, 1)
    hsv = np.float32([[[hue, saturation, random.uniform(0.2, 0.7 if is_murky else 1)]]])
    return cv2.cvtColor(hsv, cv2.COLOR_HSV2RGB)[0, 0] * 255


def open_water(random):
    light = 1 + random.uniform(-0.1, 0.9) * (0.5 - _Y) + random.uniform(-0.2, 0.2) * (0.5 - _X)
    light += _clouds(random, 3, 4) * random.uniform(0, 0.05)
    if random.random() < 0.3:  # shafts of sunlight
        angles = np.arctan2(_X - random.uniform(0, 1), _Y + random.uniform(0.1, 1.5))
        shafts = np.interp(angles, np.linspace(-1.6, 1.6, 90), random.normal(0, 1, 90))
        light += shafts * (1 - _Y) * random.uniform(0.01, 0.06)
    if random.random() < 0.3:  # ripples on the surface, or on the sand
        nearness = np.clip(1 - (_Y if random.random() < 0.6 else 1 - _Y) / random.uniform(0.1, 0.6), 0, 1)
        ripples = _clouds(random, *random.integers((25, 8), (90, 40)))
        light += ripples * nearness * random.uniform(0.02, 0.25)
    return water_colour(random) * light[..., None]


def hazed(picture, random):
    """Water takes the red away, and veils what lies far off."""
    water = open_water(random)
    colour = water.mean((0, 1))
    tint = (colour / colour.max() + 0.02) ** random.uniform(0, 1)
    clarity = random.uniform(0.25, 1) * np.clip(
        1 - random.uniform(0, 1.6) * (1 - _Y), 0.03, 1
    ) ** random.integers(2)
    return water + (picture * tint - water) * clarity[..., None].astype(np.float32)


def with_gear(picture, random):
    """Ropes, poles and cages."""
    shade, opacity = np.zeros((2, HEIGHT, WIDTH), np.uint8)
    for _ in range(random.integers(1, 3)):
        start, end, bend = random.uniform(-0.2, 1.2, (3, 2)) * SMALL
        if random.random() < 0.25:
            across, down = np.diag(random.uniform(20, 90, 2)) + random.normal(0, 10, (2, 2))
            steps, thickness = np.linspace(0, 1, random.integers(2, 9)), random.integers(1, 5)
            lines = [
                (end + a * at, end + a * at + b) for a, b in ((across, down), (down, across)) for at in steps
            ]
        else:
            start[1] = random.choice([0, HEIGHT])
            along, thickness = np.linspace(0, 1, 60)[:, None], round(log_uniform(random, 1, 12))
            sag = (bend - (start + end) / 2) * random.choice([0, 0.5]) * along * (1 - along)
            points = start + (end - start) * along + sag
            lines = pairwise(points)
        twist = random.choice([0, 90])
        for number, line in enumerate(lines):
            ends = [tuple(point) for point in np.rint(line).astype(int).tolist()]
            cv2.line(opacity, *ends, 255, int(thickness), cv2.LINE_AA)
            cv2.line(shade, *ends, int(255 - twist * (number % 2)), int(thickness) + 2)
    colour = (picture.mean((0, 1)) + random.uniform(0, 90, 3)) * log_uniform(random, 0.15, 2)
    cover = opacity[..., None] * np.float32(random.uniform(0.3, 1) / 255)
    return picture + (shade[..., None] * np.float32(colour / 255) - picture) * cover


def filmed(picture, random):
    """As bytes, after specks, uneven light, blur, noise and compression."""
    if random.random() < 0.2:
        specks = np.zeros((HEIGHT, WIDTH), np.float32)
        count = round(log_uniform(random, 5, 300))
        specks[random.integers(HEIGHT, size=count), random.integers(WIDTH, size=count)] = random.exponential(
            60, count
        )
        picture = picture + cv2.GaussianBlur(specks, None, random.uniform(0.4, 1))[..., None]
    if random.random() < 0.3:  # a lamp, or a dome's dark corners
        x, y = random.uniform(0.15, 0.85, 2).tolist()
        glow = np.exp(-((_X - x) ** 2 + (_Y - y) ** 2) / random.uniform(0.1, 0.8))
        picture = picture * ((0.25 + glow) * random.uniform(0.5, 1.2))[..., None]
    if random.random() < 0.15:
        picture = picture + (picture.mean(2, keepdims=True) - picture) * random.uniform(0.5, 1)
    if random.random() < 0.4:
        picture = cv2.GaussianBlur(picture, None, log_uniform(random, 0.4, 1.6))
    if random.random() < 0.5:
        picture = picture + random.standard_normal((HEIGHT, WIDTH, 1), np.float32) * log_uniform(
            random, 0.3, 3
        )
    picture = np.clip(picture + 0.5, 0, 255).astype(np.uint8)
    if random.random() < 0.4:
        _, packed = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(55, 98))])
        picture = cv2.imdecode(packed, cv2.IMREAD_COLOR)
    if random.random() < 0.1:  # the clock that cameras burn in
        place = int(random.integers(WIDTH // 2)), int(random.choice([7, HEIGHT - 3]))
        cv2.putText(
            picture,
            str(random.integers(10**14)),
            place,
            0,
            random.uniform(0.15, 0.35),
            (255,) * 3,
            1,
            cv2.LINE_AA,
        )
    return picture


def _clouds(random, rows, columns):
    return cv2.resize(
        random.standard_normal((rows, columns), np.float32), SMALL, interpolation=cv2.INTER_CUBIC
    )
