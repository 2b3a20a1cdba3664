"""What the user has said of each file: in the sheet, in fields of their own, and by editing a deployment."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property, reduce
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from fiftyone_mwd.deployments.recordings import (
    STILLS,
    Recording,
    in_name_order,
    named_folder,
    video_recordings,
)
from fiftyone_mwd.deployments.records import Original
from fiftyone_mwd.deployments.sheet import DeploymentSheet, Facts, Parts, parts_of

_OF_ONE_FILE = dict.fromkeys(
    ("day", "clock", "clock_correction_seconds", "true_start", "frame_interval_seconds")
)
_NO_FACTS = Facts()


class Edit(BaseModel, frozen=True):
    """A person's changes to the facts of one recording."""

    deployment: str = ""
    """Shared by the recordings that were edited as one."""
    changed: list[str] = []
    facts: Facts = Facts()
    over: Facts = Facts()
    """What the sheet said then. Where a later sheet says something else, that is the newer word."""

    def standing(self, given: Facts) -> dict[str, Any]:
        return {
            name: getattr(self.facts, name)
            for name in self.changed
            if getattr(given, name) in (None, getattr(self.over, name))
        }


Edits = Mapping[str, Edit]
"""By the media id of a file of the recording, which outlasts any move."""


class KnownFacts:
    def __init__(self, sheet: DeploymentSheet, originals: Iterable[Original], edits: Edits) -> None:
        self._sheet, self._originals, self.edits = sheet, list(originals), edits
        self._rows_by_file: dict[str, list[tuple[Parts, Parts, Facts]]] = {}
        self._given: dict[str, Facts] = {}

    def of(self, original: Original) -> Facts:
        edited = self.edited(original)
        return self.given(original).model_copy(update=edited) if edited else self.given(original)

    def given(self, original: Original) -> Facts:
        """Before edits. A user's own fields outrank only the row for all, and a chapter's row serves its recording."""
        if not (self._sheet.folders or original.own_facts):
            return _NO_FACTS
        if original.media_id not in self._given:
            rows, own = self._rows(original), self._file_row(original)
            chapters = self.recording_of(original).files if original.is_video else ()
            layers = [
                *(facts for _, folder, facts in rows if not folder),
                original.own_facts,
                *(facts for _, folder, facts in rows if folder),
                *(row.model_copy(update=_OF_ONE_FILE) for row in map(self._file_row, chapters) if row),
                own,
            ]
            self._given[original.media_id] = reduce(Facts.updated_by, filter(None, layers), _NO_FACTS)
        return self._given[original.media_id]

    def edited(self, original: Original) -> dict[str, Any]:
        edit = self.edit_of(self.recording_of(original)) if self.edits else None
        return edit.standing(self.given(self.recording_of(original).files[0])) if edit else {}

    def edit_of(self, recording: Recording) -> Edit | None:
        return self._edit_by_recording.get(recording)

    def started_with(self, original: Original) -> Parts | None:
        """Stands for the files that share its true start, unless a deeper row corrects the clock in the other way."""
        if self.edited(original).get("true_start") and (edit := self.edit_of(self.recording_of(original))):
            return "edited", edit.deployment
        for _, folder, facts in reversed(self._rows(original)):
            if facts.true_start or facts.clock_correction_seconds is not None:
                return folder if facts.true_start else None
        start = original.own_facts and original.own_facts.true_start
        return ("own", str(original.path.parent), str(start)) if start else None

    def recording_of(self, original: Original) -> Recording:
        return self._recording_by_video.get(original.media_id) or self._recording_by_still[original.media_id]

    @property
    def recordings(self) -> list[Recording]:
        return list(dict.fromkeys([*self._recording_by_video.values(), *self._recording_by_still.values()]))

    @cached_property
    def _recording_by_video(self) -> dict[str, Recording]:
        return _by_file(video_recordings(one for one in self._originals if one.is_video))

    @cached_property
    def _recording_by_still(self) -> dict[str, Recording]:
        groups = defaultdict(list)
        for still in (one for one in self._originals if not one.is_video):
            groups[self._stills_home(still)].append(still)
        return _by_file(
            Recording(folder, label, tuple(sorted(stills, key=lambda still: in_name_order(still.path))))
            for (folder, label), stills in groups.items()
        )

    @cached_property
    def _edit_by_recording(self) -> dict[Recording, Edit]:
        edited = (one for one in self._originals if one.media_id in self.edits)
        return {self.recording_of(one): self.edits[one.media_id] for one in edited}

    def _stills_home(self, still: Original) -> tuple[Path, str]:
        """Its folder, or a wider one whose row has a date. What is said of it alone sets it apart there."""
        own = (still.own_facts or _NO_FACTS).updated_by(self._file_row(still) or _NO_FACTS)
        label = own.deployment or " ".join(str(fact) for fact in (own.site, own.day) if fact)
        folder = named_folder(still.path)
        for before, row, facts in self._rows(still)[-1:]:
            if row and (facts.day or facts.true_start) and not facts.rig:
                while len(parts_of(folder.as_posix())) > len(before + row):
                    folder = folder.parent
        return folder, label or STILLS

    def _rows(self, original: Original) -> list[tuple[Parts, Parts, Facts]]:
        if original.media_id not in self._rows_by_file:
            self._rows_by_file[original.media_id] = list(self._sheet.rows_for(original.path))
        return self._rows_by_file[original.media_id]

    def _file_row(self, original: Original) -> Facts | None:
        rows = self._rows(original)
        return rows[-1][2] if rows and rows[-1][1][-1:] == parts_of(original.path.name) else None


def _by_file(recordings: Iterable[Recording]) -> dict[str, Recording]:
    return {file.media_id: recording for recording in recordings for file in recording.files}
