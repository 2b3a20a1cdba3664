"""The model behind each exported file, and how far it can be believed there."""

from functools import cached_property

from fiftyone_mwd.deployments.sheet import DeploymentSheet
from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.resolver.footage import Scorer
from fiftyone_mwd.survey import fields as F
from fiftyone_mwd.survey.evidence import Evidence, evidence_for
from fiftyone_mwd.survey.outputs import DEFAULT_EVERY, RunKey, threshold_and_gap
from fiftyone_mwd.survey.places import output_for
from fiftyone_mwd.survey.rounds import rounds_of
from fiftyone_mwd.survey.scorers import Scorers
from fiftyone_mwd.survey.survey import Survey
from fiftyone_mwd.survey.table import Document


class FileScorers:
    def __init__(self, survey: Survey, fields: F.OutputFields, sheet: DeploymentSheet) -> None:
        self._survey, self._fields, self._sheet = survey, fields, sheet
        self._scorers = Scorers(survey, fields) if survey.output(fields.prefix) else None
        self.runs: set[str] = set()
        """The run keys of the files asked about so far."""

    def of(self, file: Document) -> Scorer | None:
        """None also for a file whose scoring was interrupted."""
        fields = self._fields
        is_finished = file.get(fields.run) and file.get(F.STATUS) in ("done", "partial")
        if self._scorers is None or file.get(fields.prob) is None or not is_finished:
            return None
        self.runs.add(file[fields.run])
        current, rule, run = (
            self._scorers.current,
            self._scorers.rule_for(file),
            RunKey.parse(file[fields.run]),
        )
        is_current = run.model_id == current.model_id
        coarsest = output_for(file, current.model_copy(update={"every": DEFAULT_EVERY}), self._sheet).every
        is_audited = is_current and file.get(F.MEDIA_ID) in self._evidence.audited
        doubt: str | None
        if not is_current or rule.threshold > current.threshold:
            doubt = "it was scored with an earlier model or threshold. Score it again"
        elif (run.every or 1) > coarsest:
            cure = (
                f"with every={DEFAULT_EVERY}"
                if coarsest > 1
                else "with the deployments sheet, as it is a time-lapse"
            )
            doubt = f"only one frame in {run.every} was scored. Score it again {cure}"
        else:
            doubt = None if is_audited else self._evidence.doubt
        gap = threshold_and_gap(file[fields.sighting_rule])[1] if file.get(fields.sighting_rule) else 0
        return Scorer(
            rule.model_name,
            rule.threshold,
            gap,
            doubt,
            is_audited,
            is_current and self._knows_the_species,
            run.every,
        )

    @cached_property
    def _evidence(self) -> Evidence:
        return evidence_for(self._survey, self._fields)

    @cached_property
    def _knows_the_species(self) -> bool:
        """Whether the current model was trained, and not for another animal than the survey's."""
        output = self._survey.require_output(self._fields.prefix)
        if output.is_starter or not output.model_folder:
            return False
        if any(one.model_id == output.model_id for one in rounds_of(self._survey)):
            return True
        try:
            targets = (output.load_model().card.target, self._survey.target)
        except MwdError:  # its folder is gone
            return True
        return len({target.casefold() for target in targets if target}) < 2
