"""Cuts the subject out of photos. Divers, boats and corals are cut as animals are, so that an edge is no cue."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import cv2
import numpy as np
import torch
from torch.nn.functional import normalize

from fiftyone_mwd.model.encoder import PATCH
from fiftyone_mwd.workers.pool import usable_cores

_GRID, _CUT_SIDE = 26, 160
_SMALLEST_BOX, _BOXES_A_PHOTO = 40, 3


@dataclass(frozen=True)
class Cutout:
    fold: int
    kind: int
    pixels: np.ndarray
    """RGB and opacity."""


def cut_out(photos, network):
    """Also fills in where the animal lies in each photo that has no boxes."""
    views = [(photo, photo.picture, photo.kind) for photo in photos if photo.kind or photo.is_empty]
    views = [view for view in views if not view[0].source.startswith("deepfish")]
    views += [view for photo in photos for view in _round_boxes(photo)]
    subjects = np.concatenate(
        [_subjects([view[1] for view in views[at : at + 32]], network) for at in range(0, len(views), 32)]
    )
    for (photo, _, kind), subject in zip(views, subjects, strict=True):
        if photo.kind:
            photo.animals[cv2.resize(subject, photo.animals.shape[::-1]) > min(0, subject.max() / 2)] = kind
    with ThreadPoolExecutor(usable_cores()) as pool:
        cut = pool.map(_cut, [view[1] for view in views], subjects)
    return [
        Cutout(photo.fold, kind, pixels)
        for (photo, _, kind), pixels in zip(views, cut, strict=True)
        if pixels is not None
    ]


def drawn_fish(random):
    """A synthetic fish, as little as is seen of one far off: a spindle with a tail, darker above than below."""
    along = np.linspace(0, 1, 24)
    depth = random.uniform(6, 22)
    body = depth * (np.sin(np.pi * along ** random.uniform(0.6, 0.9)).clip(0) ** 0.8 + 0.15 * along)
    fin = random.uniform(0.3, 1) * max(depth, 12)
    upper = np.c_[np.r_[along * 90, 110, random.uniform(98, 110)], np.r_[body, fin, 0]]
    outline = np.r_[upper, upper[::-1] * (1, -1)]
    outline[:, 1] += 40 + random.normal(0, 5) * (outline[:, 0] / 110) ** 2
    opacity = cv2.fillPoly(np.zeros((80, 112), np.uint8), [np.rint(outline).astype(np.int32)], 255)
    x, y, w, h = cv2.boundingRect(opacity)
    shade = np.linspace(random.uniform(20, 120), random.uniform(40, 230), h)[:, None, None]
    colours = np.broadcast_to(shade * random.uniform(0.7, 1, 3), (h, w, 3))
    return np.dstack([colours.astype(np.uint8), opacity[y : y + h, x : x + w]])


def _round_boxes(photo):
    for x, y, w, h, kind in sorted(photo.boxes, key=lambda box: -box[2] * box[3])[:_BOXES_A_PHOTO]:
        if max(w, h) >= _SMALLEST_BOX:
            rows, columns = (
                slice(max(0, at - side // 4), at + side * 5 // 4) for at, side in ((y, h), (x, w))
            )
            yield photo, photo.picture[rows, columns], kind


@torch.inference_mode()
def _subjects(pictures, network):
    """Above 0 where a patch is more like what DINOv2 attends to than like the picture's edge."""
    backbone, device = network.backbone, network.mean.device
    batch = np.stack(
        [cv2.resize(one, (_GRID * PATCH,) * 2, interpolation=cv2.INTER_CUBIC) for one in pictures]
    )
    tokens = backbone._pos_embed(backbone.patch_embed(network.stem(torch.from_numpy(batch).to(device))))
    tokens, last = backbone.blocks[:-1](tokens), backbone.blocks[-1]
    queries, keys, _ = last.attn.qkv(last.norm1(tokens)).unflatten(2, (3, last.attn.num_heads, -1)).unbind(2)
    attention = ((queries[:, :1] * keys[:, 1:]).sum(3) * last.attn.scale).softmax(1).mean(2)
    patches = normalize(backbone.norm(last(tokens))[:, 1:], dim=2)
    is_edge = torch.ones(_GRID, _GRID, dtype=torch.bool, device=device)
    is_edge[1:-1, 1:-1] = False
    is_edge = is_edge.flatten()
    likeness = patches @ patches.transpose(1, 2)
    ground = likeness[:, :, is_edge].topk(12, dim=2).values.mean(2)
    attended = (attention * (1 - ground)).topk(40, dim=1).indices
    subject = likeness.gather(2, attended[:, None].expand(-1, _GRID**2, -1)).topk(12, dim=2).values.mean(2)
    return (subject - ground).reshape(-1, _GRID, _GRID).cpu().numpy()


def _cut(picture, subject):
    """None unless the subject is one piece that lies mostly inside the picture."""
    scale = _CUT_SIDE / max(picture.shape)
    picture = cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    subject = cv2.resize(subject, picture.shape[1::-1], interpolation=cv2.INTER_CUBIC)
    if not 0.015 < (subject > 0).mean() < 0.65:
        return None
    marks = np.array([cv2.GC_BGD, cv2.GC_PR_BGD, cv2.GC_PR_FGD, cv2.GC_FGD], np.uint8)
    marks = marks[np.digitize(subject, (-0.15, 0.05, 0.4))]
    if (marks % 2).sum() < 50:
        return None
    cv2.grabCut(picture, marks, None, None, None, 1, cv2.GC_INIT_WITH_MASK)
    count, pieces, facts, _ = cv2.connectedComponentsWithStats(marks % 2)
    if count < 2:
        return None
    largest = 1 + facts[1:, cv2.CC_STAT_AREA].argmax()
    (x, y, w, h, area), mask = facts[largest], pieces == largest
    on_edge = mask[[0, -1]].sum() + mask[:, [0, -1]].sum()
    if area < max(200, 0.4 * (subject > 0).sum()) or on_edge > 0.15 * (w + h):
        return None
    return np.dstack([picture, mask * np.uint8(255)])[y : y + h, x : x + w]
