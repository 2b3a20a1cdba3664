"""Pretrained weights from the Hugging Face hub."""

import errno
import os
from pathlib import Path

from fiftyone_mwd.errors import MwdError

DINOV2 = "vit_small_patch14_dinov2.lvd142m"

_FILE = "model.safetensors"
_DISK_FAULTS = (errno.ENOSPC, errno.EDQUOT, errno.EROFS, errno.EACCES)


def pretrained_weights(timm_name: str) -> Path:
    """The weights of `timm/<timm_name>`."""
    return hub_file(
        f"timm/{timm_name}",
        _FILE,
        without_a_connection="To sort without a connection, supply a model folder with --model DIR, which "
        "`mwd starter DIR` writes on a connected machine. To train or identify, copy its Hugging Face cache.",
    )


def downloaded_file(repository: str, name: str) -> Path | None:
    import huggingface_hub

    cached = huggingface_hub.try_to_load_from_cache(repository, name)
    return Path(cached) if isinstance(cached, str) else None


def hub_file(repository: str, name: str, *, without_a_connection: str) -> Path:
    """The network is used only if the file is not on this machine yet."""
    import huggingface_hub

    if cached := downloaded_file(repository, name):
        return cached
    try:
        # The download itself retries for minutes, so ask once first.
        huggingface_hub.get_hf_file_metadata(huggingface_hub.hf_hub_url(repository, name), timeout=20)
        return Path(huggingface_hub.hf_hub_download(repository, name))
    except Exception as error:
        # The downloader wraps the system's error, so only its words are left.
        if fault := next((words for words in map(os.strerror, _DISK_FAULTS) if words in str(error)), None):
            raise MwdError(
                f"Could not store the weights {repository} in {huggingface_hub.constants.HF_HUB_CACHE}: {fault}. "
                "Make room, or set HF_HOME to another folder, and try again."
            ) from error
        raise MwdError(
            f"Could not download the weights {repository} from huggingface.co ({type(error).__name__}). "
            f"Connect and try again. {without_a_connection}"
        ) from error
