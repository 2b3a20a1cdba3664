"""Hands the results on to another tool."""

from typing import Any, ClassVar

from fiftyone.operators import types

import fiftyone_mwd as mwd
from fiftyone_mwd.exports.options import FORMATS, ExportOptions, Format
from fiftyone_mwd.progress import OnProgress
from fiftyone_mwd.survey.footage.places import stored_sheet
from fiftyone_mwd.survey.store.opening import find_or_inherit, open_survey
from fiftyone_mwd.survey.store.species_history import species_list

from .base import Context, VerbOperator
from .forms import (
    ask_for_choice,
    ask_for_path,
    ask_for_scope,
    chosen_path,
    chosen_samples,
    dated_name,
    required_path,
)

_CHOICES = {
    "rows": ("A row for each", {"sightings": "Sighting", "frames": "Scored frame", "files": "File"}),
    "sampling_design": (
        "How the sites were chosen",
        {
            "opportunistic": "As the chance came",
            "targeted": "To find certain species, as with bait",
            "simpleRandom": "At random",
            "systematicRandom": "On a grid that was placed at random",
            "clusteredRandom": "In clusters that were placed at random",
            "experimental": "To study an effect",
        },
    ),
    "capture_method": (
        "What started the camera",
        {"timeLapse": "A person or a timer", "activityDetection": "An animal's movement"},
    ),
}
_TEXTS = {
    "identified_by": ("Identified by", "Your name, as it should be published."),
    "campaign": ("Campaign", "By default the survey's name."),
    "title": ("Title of the project", "By default the survey's name."),
    "contributors": ("Contributors", "As in NAME <EMAIL>; ORGANISATION. The first is the contact."),
    "license": ("Licence", "Such as CC-BY-4.0. Leave it empty for none."),
}
_NAME_THE_SPECIES = ("darwin-core", "wildbook")
_SWITCHES = {
    "confirmed_only": "Only what a person confirmed",
    "all_frames": "Every scored frame, and not only the best",
    "why": "Why-images too",
}
_NUMBERS = {
    "pad_seconds": "Seconds to keep on either side of a sighting",
    "validation": "Share for validation",
    "test": "Share for test",
}


class ExportResults(VerbOperator):
    verb = "export"
    is_long = True
    settings: ClassVar[dict[str, Any]] = {
        "name": "export_results",
        "label": "Export results",
        "icon": "file_download",
    }

    def form(self, ctx: Context, inputs: types.Object) -> None:
        if find_or_inherit(ctx.dataset) is None:
            raise mwd.MwdError("There are no results here yet. Run Score footage first.")
        ask_for_scope(ctx, inputs, whole_first=True)
        ask_for_choice(inputs, "format", "Format", {name: facts.title for name, facts in FORMATS.items()})
        ask_for_path(inputs, "folder", "Folder to export into", folder=True)
        inputs.str("name", label="Name", description="By default the survey's, with the format and the time.")
        for option in FORMATS[ctx.params.get("format") or "csv"].options:
            _ask_for_option(ctx, inputs, option)

    def run(self, ctx: Context, progress: OnProgress) -> str:
        format: Format = ctx.params.get("format") or "csv"
        options: dict[str, Any] = {
            option: chosen_path(ctx, option) if option == "deployments" else ctx.params.get(option)
            for option in FORMATS[format].options
            if ctx.params.get(option) != ""
        }
        name = ctx.params.get("name") or dated_name(ctx, format)
        suffix = FORMATS[format].suffix or ""
        out = required_path(ctx, "folder") / (name if name.lower().endswith(suffix) else name + suffix)
        return str(
            mwd.export(chosen_samples(ctx, whole_first=True), format, out, progress=progress, **options)
        )


def _ask_for_option(ctx: Context, inputs: types.Object, option: str) -> None:
    if option in _SWITCHES:
        inputs.bool(option, default=False, label=_SWITCHES[option], view=types.CheckboxView())
    elif option in _NUMBERS:
        inputs.float(option, default=getattr(ExportOptions(), option), min=0, label=_NUMBERS[option])
    elif option in _CHOICES:
        ask_for_choice(inputs, option, *_CHOICES[option])
    elif option in _TEXTS:
        inputs.str(option, label=_TEXTS[option][0], description=_TEXTS[option][1])
    elif option == "deployments":
        columns = "Sites, positions, time zones and species for this export, beyond the survey's own sheet."
        ask_for_path(inputs, option, "Deployments sheet", folder=False, required=False, description=columns)
    elif option == "species" and not species_list(open_survey(ctx.dataset)).species:
        stored = stored_sheet(open_survey(ctx.dataset)).folders
        needed = ctx.params.get("format") in _NAME_THE_SPECIES and not (
            stored or chosen_path(ctx, "deployments")
        )
        inputs.str(
            option, label="Scientific name", description="Used where the sheet gives none.", required=needed
        )
    elif option == "position_decimals":
        hint = "Rounds positions to protect a site: 1 is about 10 km. Leave it empty for exact ones."
        inputs.int(option, min=0, max=5, label="Decimals of positions", description=hint)
