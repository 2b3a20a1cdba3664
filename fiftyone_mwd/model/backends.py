"""Running a model on this machine's fastest hardware."""

import ctypes.util
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol, get_args

import numpy as np
from numpy.typing import NDArray

from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.model.encoder import Descriptions, Encoder
from fiftyone_mwd.model.folder import Model
from fiftyone_mwd.model.head import Floats, Head

Device = Literal["auto", "cuda", "mps", "openvino", "torch"]
Precision = Literal["float32", "float16", "int8"]
Predictions = tuple[np.ndarray, ...]
"""Probabilities and heatmaps from a whole network, the arrays of `Descriptions` from an encoder, or all four."""


class Backend(Protocol):
    batch_size: int
    on_cuda: bool

    def predict(self, pictures: NDArray[np.uint8]) -> Predictions: ...


@dataclass(frozen=True)
class BackendChoice:
    device: Device
    precision: Precision
    reason: str

    def __str__(self) -> str:
        names = {
            "cuda": "CUDA",
            "mps": "Apple's GPU",
            "openvino": "OpenVINO on the CPU",
            "torch": "PyTorch on the CPU",
        }
        return f"{names[self.device]}, {self.precision}: {self.reason}"


def choose_device(device: Device = "auto") -> BackendChoice:
    if device not in get_args(Device):
        raise MwdError(f"There is no device {device!r}. Choose from: {', '.join(get_args(Device))}.")
    gpu = _gpu() if device in ("auto", "cuda", "mps") else None
    if device in ("cuda", "mps") and gpu != device:
        raise MwdError(f"PyTorch finds no {device} device on this machine")
    chosen: Device = (gpu or "openvino") if device == "auto" else device
    reason = "as asked" if device != "auto" else "a GPU is present" if gpu else "no GPU was found"
    return BackendChoice(chosen, "float16" if chosen == "cuda" else "float32", reason)


def _gpu() -> Literal["cuda", "mps"] | None:
    if sys.platform != "darwin" and not any(map(ctypes.util.find_library, ("cuda", "nvcuda"))):
        return None  # without a driver, spare the seconds and the memory that importing torch takes
    import torch

    return "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else None


class TorchBackend:
    def __init__(self, model: Model | Encoder, device: str, *, half: bool = False) -> None:
        import torch

        self._device = torch.device(device)
        self._network = model.network().to(self._device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        if half:  # the head stays in float32
            self._network.stem.half()
            self._network.backbone.half()
        self.on_cuda = self._device.type == "cuda"
        self.batch_size = {"cuda": 64, "mps": 16}.get(self._device.type, 4)

    def predict(self, pictures: NDArray[np.uint8]) -> Predictions:
        import torch

        count = len(pictures)
        # Left to itself, cuDNN rounds float32 to fewer bits, and the encoder then merges other patches.
        with torch.inference_mode(), torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
            batch = torch.from_numpy(pictures).to(self._device)
            if self._device.type != "cpu":
                # One batch shape means one set of kernels, so a score does not depend on its batch.
                batch = torch.cat([batch, batch.new_zeros((-count % self.batch_size, *batch.shape[1:]))])
            return tuple(output[:count].cpu().numpy() for output in self._network(batch))


class OpenVinoBackend:
    """One picture to a core at a time, which is faster on CPUs than all cores on one batch."""

    on_cuda = False

    def __init__(self, network_file: Path) -> None:
        import openvino

        settings = {
            "PERFORMANCE_HINT": "THROUGHPUT",
            "INFERENCE_PRECISION_HINT": "f32",  # newer CPUs would drop to 16 bits unasked
            "DYNAMIC_QUANTIZATION_GROUP_SIZE": "0",
            "ENABLE_CPU_PINNING": False,  # the decoders need the cores too
        }
        self._requests = openvino.AsyncInferQueue(
            openvino.Core().compile_model(network_file, "CPU", settings)
        )
        self._requests.set_callback(self._collect)
        # Cores stand idle while a batch's last pictures finish, so long batches waste less.
        self.batch_size = min(16 * len(self._requests), 128)

    def predict(self, pictures: NDArray[np.uint8]) -> Predictions:
        outputs: list[list[Floats]] = [[] for _ in pictures]
        for picture, output in zip(pictures, outputs, strict=True):
            self._requests.start_async({0: picture[None]}, output)
        self._requests.wait_all()
        return tuple(map(np.concatenate, zip(*outputs, strict=True)))

    @staticmethod
    def _collect(request: "object", output: list[Floats]) -> None:
        output.extend(tensor.data.copy() for tensor in request.output_tensors)  # type: ignore[attr-defined]


class HeadedBackend:
    """Scores what an encoder gives, exactly as it would be scored from the index."""

    def __init__(self, encoder: Backend, head: Head) -> None:
        self._encoder, self._head = encoder, head
        self.batch_size, self.on_cuda = encoder.batch_size, encoder.on_cuda

    def predict(self, pictures: NDArray[np.uint8]) -> Predictions:
        arrays = self._encoder.predict(pictures)
        return *self._head.predict(Descriptions(*arrays)), *arrays


class RecheckedBackend:
    """Scores fast, then scores again exactly whatever fell just short of the threshold."""

    on_cuda = False

    def __init__(self, fast: Backend, exact: Backend, *, doubtful: tuple[float, float]) -> None:
        self._fast, self._exact, self._doubtful = fast, exact, doubtful
        self.batch_size = fast.batch_size

    def predict(self, pictures: NDArray[np.uint8]) -> Predictions:
        probabilities, heatmaps = self._fast.predict(pictures)
        again = (probabilities >= self._doubtful[0]) & (probabilities < self._doubtful[1])
        if again.any():
            probabilities[again], heatmaps[again] = self._exact.predict(pictures[again])
        return probabilities, heatmaps
