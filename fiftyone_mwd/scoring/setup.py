"""Choosing and preparing the back end for a scoring job."""

import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal, get_args

from filelock import FileLock

from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.model import compiling
from fiftyone_mwd.model.backends import (
    Backend,
    BackendChoice,
    Device,
    OpenVinoBackend,
    RecheckedBackend,
    TorchBackend,
    choose_device,
)
from fiftyone_mwd.model.folder import Model
from fiftyone_mwd.progress import OnProgress, Progress, silent
from fiftyone_mwd.scoring import int8
from fiftyone_mwd.scoring.pool import run_apart
from fiftyone_mwd.scoring.records import ScoringJob

PrecisionChoice = Literal["auto", "float32", "int8"]

_COMPILED_NETWORKS_KEPT = 8
_GROWTH_THAT_EARNS_A_NEW_CHECK = 4


def require_precision(precision: str) -> None:
    if precision not in get_args(PrecisionChoice):
        raise MwdError(
            f"There is no precision {precision!r}. Choose from: {', '.join(get_args(PrecisionChoice))}."
        )


def prepare_backend(
    model: Model,
    jobs: Sequence[ScoringJob],
    *,
    threshold: float,
    calibrations: Path,
    device: Device = "auto",
    precision: PrecisionChoice = "auto",
    report: OnProgress = silent,
) -> tuple[Backend, BackendChoice]:
    """`calibrations` is a durable folder: what is stored there makes reruns agree."""
    choice = choose_device(device)
    if (device, precision) == ("auto", "int8") and choice.device != "openvino":
        choice = choose_device("openvino")
    if choice.device != "openvino":
        if precision == "int8":
            raise MwdError(f"int8 runs on the device openvino only, not on {choice.device}")
        if precision == "float32":
            choice = replace(choice, precision="float32")
        torch_device = "cpu" if choice.device == "torch" else choice.device
        return TorchBackend(model, torch_device, half=choice.precision == "float16"), choice

    exact = compiled_network(model, report)
    if precision == "float32":
        return OpenVinoBackend(exact), choice
    folder = calibrations / model.id
    frames = sum(job.expected_frames for job in jobs)
    check = int8.Int8Check.stored_in(folder)
    worth_checking = precision == "int8" or frames >= int8.FRAMES_THAT_REPAY
    if worth_checking and (
        check is None or (not check.accepted and frames >= _GROWTH_THAT_EARNS_A_NEW_CHECK * check.job_frames)
    ):
        report(Progress("Calibrating int8 on your frames (once)"))
        check = int8.calibrate(model, jobs, threshold, folder)
    why = check.reason if check else "the job is too small to repay calibrating int8"
    choice = replace(choice, reason=f"{choice.reason}; {why}")
    if check is None or not check.accepted:
        return OpenVinoBackend(exact), choice
    fast = OpenVinoBackend(int8.network_file(folder))
    backend = RecheckedBackend(fast, OpenVinoBackend(exact), doubtful=check.doubtful(threshold))
    return backend, replace(choice, precision="int8")


def compiled_network(model: Model, report: OnProgress = silent) -> Path:
    """The model's float32 OpenVINO network, converted if it is not in the cache."""
    folder = compiling.float_network_folder(model)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.parent.with_suffix(".lock")):
        if not folder.exists():
            report(Progress("Compiling the model for this CPU (once)"))
            run_apart(compiling.convert, model, folder)
        folder.touch()
        by_last_use = sorted(folder.parent.iterdir(), key=lambda other: other.stat().st_mtime)
        for old in by_last_use[:-_COMPILED_NETWORKS_KEPT]:
            shutil.rmtree(old)
    return folder / compiling.NETWORK
