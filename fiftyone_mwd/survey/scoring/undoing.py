"""The `undo` verb, and what has to follow when a setting has changed."""

from fiftyone_mwd.progress import OnProgress, silent
from fiftyone_mwd.survey.answers.history import Action, take_back
from fiftyone_mwd.survey.scoring.counted_time import follow_counted_time
from fiftyone_mwd.survey.scoring.sightings import renew_sightings
from fiftyone_mwd.survey.scoring.species_sightings import renew_species
from fiftyone_mwd.survey.store.datasets import Samples
from fiftyone_mwd.survey.store.opening import open_survey
from fiftyone_mwd.survey.store.records import Image
from fiftyone_mwd.survey.store.scores import ScoreFields
from fiftyone_mwd.survey.store.species_history import list_what_was_seen, refresh_species, species_list
from fiftyone_mwd.survey.store.survey import Survey


def undo(samples: Samples, action: Action | str | None = None, *, by: str | None = None) -> Action:
    """Takes back one action; by default this person's last, of any kind. What was changed since then stands."""
    return undo_in(open_survey(samples), action, by=by)


def undo_in(survey: Survey, action: Action | str | None = None, *, by: str | None = None) -> Action:
    undone = take_back(survey, action, by=by)
    if undone.settings:
        follow_settings(survey)
    return undone


def follow_settings(survey: Survey, report: OnProgress = silent) -> None:
    """Brings what the App shows into line with the species list, the sheet and the counted time."""
    if survey.images.can_hold(Image.species_history):
        list_what_was_seen(survey)
        listed = species_list(survey)
        with survey.work.lock("history"):
            refresh_species(survey)
        survey.images.relabel_suggestions({k: one.name for k in listed.entries if (one := listed.current(k))})
    follow_counted_time(survey, report)
    for field, model in survey.models().items():
        renew_sightings(survey, ScoreFields(field), model, report)
        renew_species(survey, ScoreFields(field), report)
