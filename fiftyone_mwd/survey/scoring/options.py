"""The options of a scoring run, checked before anything is written."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.model.backends import Device, choose_device
from fiftyone_mwd.model.folder import Model
from fiftyone_mwd.model.starter import STARTER, ModelChoice, load_model, narrowed
from fiftyone_mwd.scoring.setup import PrecisionChoice, require_precision
from fiftyone_mwd.survey.store.active_model import ActiveModel
from fiftyone_mwd.survey.store.columns import now
from fiftyone_mwd.survey.store.rounds import rounds_of
from fiftyone_mwd.survey.store.scores import DEFAULT_FIELD, ScoreFields
from fiftyone_mwd.survey.store.survey import Survey


@dataclass(frozen=True, kw_only=True)
class ScoreOptions:
    """What is left as None stays as the survey was last scored, or else takes its default."""

    model: ModelChoice | None = None
    animals: Sequence[str] | None = None
    field: str = DEFAULT_FIELD
    every: int | None = None
    scan: bool = False
    threshold: float | None = None
    gap_seconds: float | None = None
    device: Device = "auto"
    precision: PrecisionChoice = "auto"
    workers: int | None = None
    ray: str | None = None

    def __post_init__(self) -> None:
        ScoreFields(self.field)
        require_precision(self.precision)
        if self.device != "auto":
            choose_device(self.device)
        for name, count in (("every", self.every), ("workers", self.workers)):
            if count is not None and not (isinstance(count, int) and count >= 1):
                raise MwdError(f"{name} must be a whole number from 1 up, not {count!r}")
        if self.threshold is not None and not 0 < self.threshold < 1:
            raise MwdError(f"threshold must lie between 0 and 1, not {self.threshold!r}")
        if self.gap_seconds is not None and not self.gap_seconds >= 0:
            raise MwdError(f"gap_seconds must be 0 or more, not {self.gap_seconds!r}")

    @cached_property
    def fields(self) -> ScoreFields:
        return ScoreFields(self.field)

    def applied_to(self, active: ActiveModel) -> ActiveModel:
        asked = {"every": self.every, "threshold": self.threshold, "gap_seconds": self.gap_seconds}
        changes: dict[str, object] = {name: value for name, value in asked.items() if value is not None}
        changes |= {} if self.threshold in (None, active.threshold) else {"threshold_set_at": now()}
        return active.model_copy(update=changes)

    def load_model(self, survey: Survey | None) -> Model:
        """Called first, as a bad folder or a failed download should stop a run before it has made anything."""
        earlier = survey.model(self.field) if survey else None
        if survey:
            survey.recorded_work.require(survey.name)
        if self.model is None and self.animals is None and earlier:
            return earlier.load()
        if self.model is None and earlier and earlier.is_starter:
            return narrowed(earlier.load(), self.animals or ())
        rounds = rounds_of(survey) if survey else []
        folders = {f"round {one.number}": survey.work.round_model(one.number) for one in rounds if survey}
        choice = folders.get(self.model, self.model) if isinstance(self.model, str) else self.model
        return load_model(STARTER if choice is None else choice, animals=self.animals)
