"""Writing the package, one deployment at a time."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from datetime import datetime
from pathlib import Path

from fiftyone_mwd.errors import MwdError, plural, some_of
from fiftyone_mwd.exports.camtrap_dp import footage_rows, observation_rows
from fiftyone_mwd.exports.camtrap_dp.columns import COLUMNS, Row
from fiftyone_mwd.exports.camtrap_dp.metadata import Coverage, Project, assumptions, descriptor
from fiftyone_mwd.exports.camtrap_dp.times import Period, has_a_sure_time, period
from fiftyone_mwd.exports.gaps import Gaps
from fiftyone_mwd.exports.observations import Observation, observations_in
from fiftyone_mwd.exports.occurrences import Occurrences
from fiftyone_mwd.exports.positions import rounded_position
from fiftyone_mwd.exports.records import Season, Written
from fiftyone_mwd.resolver.footage import Footage
from fiftyone_mwd.resolver.timelines import Timeline, counted_span
from fiftyone_mwd.tables.writing import table

_SIGHTING_NOTES = {
    "outside": "Left out {} that people marked outside the counted time.",
    "unconfirmed": "Left out {} that no person confirmed.",
    "nameless": "There is no scientific name for {}, whose type is just animal.",
}


def write_camtrap_dp(
    season: Season,
    folder: Path,
    project: Project,
    *,
    confirmed_only: bool,
    identified_by: str | None,
    decimals: int | None,
) -> Written:
    rows = _Rows(season, project, confirmed_only, identified_by, decimals)
    with ExitStack() as tables:
        writers = {
            name: tables.enter_context(table(folder / f"{name}.csv", own)) for name, own in COLUMNS.items()
        }
        for name, row in rows:
            writers[name](_cell(row.get(column)) for column in COLUMNS[name])
            rows.written.count += name == "observations"
    rows.gaps.refuse("Camtrap DP")
    if not rows.coverage.days:
        raise MwdError("None of the time in this view is counted, so there is no deployment to export.")
    package = descriptor(project, rows.coverage, survey=season.name, part=season.part, decimals=decimals)
    (folder / "datapackage.json").write_text(json.dumps(package, indent=2) + "\n", encoding="utf-8")
    rows.written.notes += [*rows.sentences(), *assumptions(project, rows.coverage)]
    return rows.written


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    return value.isoformat(timespec="seconds") if isinstance(value, datetime) else value


class _Rows:
    """Each with the name of its table. It gathers what the metadata and the notes say."""

    def __init__(
        self,
        season: Season,
        project: Project,
        confirmed_only: bool,
        identified_by: str | None,
        decimals: int | None,
    ) -> None:
        self._season, self._project, self._confirmed_only = season, project, confirmed_only
        self._identified_by, self._decimals = identified_by, decimals
        self.written, self.gaps, self.coverage = Written(), Gaps(), Coverage()
        self._sightings, self._unclassified = Counter[str](), 0
        self._uncounted: list[str] = []
        self._unsure: list[str] = []

    def __iter__(self) -> Iterator[tuple[str, Row]]:
        for timeline in self._season.timelines():
            if not (files := footage_rows.counted_files(timeline)):
                self._uncounted.append(timeline.name)
                continue
            dated = all(one.place.start for one in files) or None
            if not self.gaps.note(timeline, {"position": timeline.place.latitude, "date": dated}):
                key = footage_rows.deployment_id(timeline, hides_sites=self._decimals is not None)
                yield from ((name, row | {"deploymentID": key}) for name, row in self._of(timeline, files))

    def sentences(self) -> Iterator[str]:
        yield from (_SIGHTING_NOTES[why].format(plural(n, "sighting")) for why, n in self._sightings.items())
        if self._unclassified:
            files = plural(self._unclassified, "file")
            yield f"Absence is not shown in {files}, whose type is unclassified and not blank."
        if self._uncounted:
            yield f"Left out {some_of(self._uncounted)}, of which no time is counted."
        if self._unsure:
            yield (
                f"No time zone or no time of day is known for {some_of(self._unsure)}, so UTC or midnight stands in, "
                "and timestampIssues is true. The deployments sheet can give time_zone and true_start."
            )

    def _of(self, timeline: Timeline, files: Sequence[Footage]) -> Iterator[tuple[str, Row]]:
        effort = period((one, counted_span(one)) for one in files)
        self._note_deployment(timeline, files, effort)
        yield "deployments", footage_rows.deployment_row(timeline, files, effort, self._decimals)
        for footage in files:
            row = footage_rows.media_row(footage, hides_sites=self._decimals is not None)
            yield "media", row | {"captureMethod": self._project.capture_method}
        unique = {row["observationID"]: row for row in self._observations(timeline, files, effort)}
        yield from (("observations", row) for row in unique.values())

    def _observations(self, timeline: Timeline, files: Sequence[Footage], effort: Period) -> Iterator[Row]:
        unnamed = self._identified_by or timeline.place.observer
        kept = list(self._kept(timeline, unnamed))
        for observation in kept:
            yield from observation_rows.animal_rows(observation, unnamed)
        with_animals = {part.footage.media_id for one in kept for part in one.sighting.parts}
        others = [
            observation_rows.file_without_animals(one, unnamed, confirmed_only=self._confirmed_only)
            for one in files
            if one.media_id not in with_animals
        ]
        unclassified = sum(row["observationType"] != "blank" for row in others)
        self._unclassified += unclassified
        yield from others
        if not kept:
            yield observation_rows.deployment_without_animals(
                timeline, files, effort, unnamed, are_all_blank=not unclassified
            )

    def _kept(self, timeline: Timeline, unnamed: str | None) -> Iterator[Observation]:
        for one in observations_in(timeline, self._season, Occurrences()):
            if not one.in_counted_time or (self._confirmed_only and not one.sighting.answers):
                self._sightings["unconfirmed" if one.in_counted_time else "outside"] += 1
                continue
            if one.species and (taxon := observation_rows.vouched_taxon(one)):
                self.coverage.taxa.setdefault(taxon, one.species)
            else:
                self._sightings["nameless"] += 1
            self.coverage.people.update(one.reviewers(unnamed))
            self.coverage.has_individuals |= bool(one.individuals)
            yield one.by_people_alone() if self._confirmed_only else one

    def _note_deployment(self, timeline: Timeline, files: Sequence[Footage], effort: Period) -> None:
        coverage = self.coverage
        coverage.positions.update(filter(None, [rounded_position(timeline.place, self._decimals)]))
        coverage.days.update(time.date() for time in effort)
        coverage.people.update(filter(None, [timeline.place.observer]))
        coverage.has_bait |= bool(footage_rows.is_baited(timeline))
        self._unsure += [] if all(map(has_a_sure_time, files)) else [timeline.name]
        self.written.time_doubts.note(timeline.name, timeline.place)
