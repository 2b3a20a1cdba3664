"""Turning a model into OpenVINO networks. This takes much memory, so callers run it in a worker."""

import logging
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fiftyone_mwd.files import cache_folder, written_whole
from fiftyone_mwd.model.encoder import Encoder
from fiftyone_mwd.model.folder import Model

NETWORK = "network.xml"
_CONVERSION = 2  # raised when `convert` changes, so that cached networks are made again
_OUTLIERS_MOVED_TO_WEIGHTS = 0.8  # SmoothQuant's alpha, which NNCF applies to transformers only


def float_network(model: Model | Encoder) -> Path:
    return cache_folder() / "openvino" / f"{model.id}-{_CONVERSION}" / NETWORK


def convert(model: Model | Encoder, folder: Path) -> None:
    import openvino
    import torch

    from fiftyone_mwd.model.network import prepared_for_openvino

    width, height = model.size
    example = torch.zeros(1, height, width, 3, dtype=torch.uint8)
    with warnings.catch_warnings(action="ignore"), torch.no_grad():  # tracing warns of every fixed shape
        prepared = prepared_for_openvino(model.network(), (width, height))
        network = openvino.convert_model(prepared, example_input=example, input=[list(example.shape)])
    _save(network, folder)


def quantise(model: Model | Encoder, pictures: NDArray[np.uint8], folder: Path) -> None:
    """The backbone in int8, calibrated on `pictures`. The stem, the head and attention stay in float32."""
    import nncf
    import openvino

    nncf.set_log_level(logging.ERROR)
    exact = openvino.Core().read_model(float_network(model))
    card = model.card if isinstance(model, Model) else None
    is_transformer = card is None or card.backbone.startswith("vit_")
    smoothing = nncf.AdvancedSmoothQuantParameters(convolution=_OUTLIERS_MOVED_TO_WEIGHTS)
    network = nncf.quantize(
        exact,
        nncf.Dataset([picture[None] for picture in pictures]),
        subset_size=len(pictures),
        model_type=nncf.ModelType.TRANSFORMER if is_transformer else None,
        ignored_scope=nncf.IgnoredScope(
            # On grey pictures its colour filters should cancel out, and once rounded they do not.
            names=[_first_convolution(exact)] if card and card.preprocessing.colour == "grey" else [],
            patterns=[r"__module\.head.*", r"__module\.stem.*"],
            types=["ScaledDotProductAttention"],
            validate=False,
        ),
        advanced_parameters=nncf.AdvancedQuantizationParameters(smooth_quant_alphas=smoothing),
    )
    _save(network, folder)


def _first_convolution(network: Any) -> str:
    """The backbone's, which comes after the stem's."""
    layers = (layer for layer in network.get_ordered_ops() if layer.get_type_name() == "Convolution")
    return next(name for layer in layers if ".stem" not in (name := layer.get_friendly_name()))


def _save(network: object, folder: Path) -> None:
    import openvino

    with written_whole(folder) as draft:
        draft.mkdir()
        openvino.save_model(network, draft / NETWORK, compress_to_fp16=False)
        openvino.Core().read_model(draft / NETWORK)  # saving says nothing if the disk is full
