"""Operators: a form, then one SDK call. Each must also be named in fiftyone.yml."""

from .add_folder import AddFolder
from .apply_threshold import ApplyThreshold
from .collect_tags import CollectTags
from .cross_validate import CrossValidate
from .evaluate_model import EvaluateModel
from .import_labels import ImportLabels
from .make_playable import MakePlayable
from .mark_verdict import MarkVerdict
from .pull_frames import PullFrames
from .queue_review import QueueReview
from .score_footage import ScoreFootage
from .spawn_negatives import SpawnNegatives
from .train_model import TrainModel
from .undo_verdicts import UndoVerdicts

REGISTERED = (
    AddFolder,
    ScoreFootage,
    ApplyThreshold,
    MakePlayable,
    PullFrames,
    MarkVerdict,
    UndoVerdicts,
    CollectTags,
    ImportLabels,
    QueueReview,
    SpawnNegatives,
    TrainModel,
    EvaluateModel,
    CrossValidate,
)
