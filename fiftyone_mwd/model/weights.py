"""Pretrained weights from the Hugging Face hub."""

import errno
import os
from pathlib import Path

from fiftyone_mwd.errors import MwdError

DINOV2 = "vit_small_patch14_dinov2.lvd142m"

_FILE = "model.safetensors"
_DISK_FAULTS = (errno.ENOSPC, errno.EDQUOT, errno.EROFS, errno.EACCES)


def pretrained_weights(timm_name: str) -> Path:
    """The weights of `timm/<timm_name>`. The network is used only if they are not on this machine yet."""
    import huggingface_hub

    repository = f"timm/{timm_name}"
    cached = huggingface_hub.try_to_load_from_cache(repository, _FILE)
    if isinstance(cached, str):
        return Path(cached)
    try:
        # The download itself retries for minutes, so ask once first.
        huggingface_hub.get_hf_file_metadata(huggingface_hub.hf_hub_url(repository, _FILE), timeout=20)
        return Path(huggingface_hub.hf_hub_download(repository, _FILE))
    except Exception as error:
        # The downloader wraps the system's error, so only its words are left.
        if fault := next((words for words in map(os.strerror, _DISK_FAULTS) if words in str(error)), None):
            raise MwdError(
                f"Could not store the weights {repository} in {huggingface_hub.constants.HF_HUB_CACHE}: {fault}. "
                "Make room, or set HF_HOME to another folder, and try again."
            ) from error
        raise MwdError(
            f"Could not download the weights {repository} from huggingface.co ({type(error).__name__}). "
            "Connect and try again. To sort without a connection, supply a model folder with --model DIR, which "
            "`mwd starter DIR` writes on a connected machine. To train or identify, copy its Hugging Face cache."
        ) from error
