"""Find and name the animals in underwater footage."""

import os

# These libraries call home unless told otherwise before import. Child processes inherit the settings.
os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"
os.environ["NO_ALBUMENTATIONS_UPDATE"] = "1"
os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
os.environ.setdefault("FIFTYONE_DO_NOT_TRACK", "true")
