"""Operators: a form, then one SDK call. Each must also be named in fiftyone.yml."""

from .add_folder import AddFolder
from .make_playable import MakePlayable
from .score_footage import ScoreFootage

REGISTERED = (AddFolder, ScoreFootage, MakePlayable)
