"""Find and name the animals in underwater footage."""

import importlib
import os
import sys
from typing import Any

# These libraries call home unless told otherwise before import. Child processes inherit the settings.
os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"
os.environ["NO_ALBUMENTATIONS_UPDATE"] = "1"
os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
if "FIFTYONE_DO_NOT_TRACK" not in os.environ:
    os.environ["FIFTYONE_DO_NOT_TRACK"] = "true"
    if config := getattr(sys.modules.get("fiftyone"), "config", None):  # it has read the environment already
        config.do_not_track = True

_HOMES = {
    "errors": ("MwdError",),
    "progress": ("Progress",),
    "model.starter": ("load_model", "write_starter"),
    "survey.app": ("open_app", "setup"),
    "survey.auditing": ("audit", "AuditResult"),
    "survey.exporting": ("export", "ExportResult"),
    "survey.detector_import": ("import_detections",),
    "survey.backup": ("backup",),
    "survey.backup_format": ("BackupResult",),
    "survey.restoring": ("restore",),
    "survey.demo": ("demo",),
    "survey.thresholds": ("apply_threshold",),
    "survey.evaluation": ("evaluate", "Evaluation"),
    "survey.marking": ("mark", "undo"),
    "survey.label_import": ("import_labels",),
    "survey.amending": ("amend",),
    "survey.claims": ("disagreements",),
    "survey.places": ("import_deployments",),
    "survey.negatives": ("spawn_negatives", "NegativesResult"),
    "survey.pulling": ("pull_frames",),
    "survey.queues": ("review_queue",),
    "survey.rounds": ("rounds", "Round"),
    "survey.tags": ("collect_tags", "TagResult"),
    "survey.teaching": ("train", "cross_validate", "TrainResult"),
    "survey.verdicts": ("MarkResult",),
    "training.from_files": ("train_from_labels",),
    "identity.from_files": ("identify", "IdentifyResult"),
    "survey.matching": ("match", "match_again", "MatchResult"),
    "survey.individuals": (
        *("name_individual", "rule_out_individual", "locate_animal"),
        *("rename_individual", "merge_individuals", "split_individual", "undo_naming"),
    ),
    "survey.identity_history": ("NamingResult",),
    "survey.identity_import": ("import_names",),
    "survey.identity_evaluation": ("evaluate_matching", "draw_matches", "MatchEvaluation"),
    "survey.identity_captures": ("capture_history", "CaptureHistory"),
    "survey.ingesting": ("ingest", "IngestResult"),
    "survey.proxies": ("make_playable",),
    "survey.score_result": ("ScoreResult",),
    "survey.scoring": ("score",),
    "survey.sorting": ("sort", "SortResult"),
}
_MODULE_OF = {name: module for module, names in _HOMES.items() for name in names}
__all__ = sorted(_MODULE_OF)


def __getattr__(name: str) -> Any:
    """Imports on first use: FiftyOne lists plugins often, and workers need none of this."""
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return __all__
