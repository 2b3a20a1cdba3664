"""Find and name the animals in underwater footage."""

import os
import sys

import lazy_loader

# These libraries call home unless told otherwise before import. Child processes inherit the settings.
os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"
os.environ["NO_ALBUMENTATIONS_UPDATE"] = "1"
os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
if "FIFTYONE_DO_NOT_TRACK" not in os.environ:
    os.environ["FIFTYONE_DO_NOT_TRACK"] = "true"
    if config := getattr(sys.modules.get("fiftyone"), "config", None):  # it has read the environment already
        config.do_not_track = True

# The names in __init__.pyi, imported on first use: FiftyOne lists plugins often, and workers need none of them.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
