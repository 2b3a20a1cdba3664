"""Panels. Each must also be named in fiftyone.yml, and its component in index.js."""

from .count import CountPanel
from .deployments import DeploymentsPanel
from .identify import IdentifyPanel
from .review import ReviewPanel
from .survey import SurveyPanel
from .timeline import TimelinePanel

REGISTERED = (SurveyPanel, ReviewPanel, TimelinePanel, DeploymentsPanel, CountPanel, IdentifyPanel)
