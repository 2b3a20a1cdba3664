"""The `list_deployments` verb: a row for each deployment."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from fiftyone_mwd.deployments.counted import Decider
from fiftyone_mwd.deployments.layout import Layout
from fiftyone_mwd.deployments.placing import Deployments
from fiftyone_mwd.deployments.records import holds
from fiftyone_mwd.errors import plural, some_of
from fiftyone_mwd.progress import OnProgress, silent
from fiftyone_mwd.resolver.timelines import effort_of
from fiftyone_mwd.survey.answers.resolver import Resolver
from fiftyone_mwd.survey.footage.places import deployments_of
from fiftyone_mwd.survey.footage.preparing import prepare
from fiftyone_mwd.survey.store import queries as Q
from fiftyone_mwd.survey.store.datasets import Samples
from fiftyone_mwd.survey.store.records import File
from fiftyone_mwd.survey.store.survey import Survey
from fiftyone_mwd.survey.store.table import Selection


@dataclass(frozen=True)
class DeploymentRow:
    name: str
    videos: int
    stills: int
    date: str | None
    """When its first file begins, in ISO 8601, with the time of day if that is known."""
    time_zone: str | None
    site: str | None
    location: str | None
    latitude: float | None
    longitude: float | None
    depth_m: float | None
    bait: str | None
    status: str | None
    observer: str | None
    soak_seconds: float | None
    start_seconds: float
    end_seconds: float
    """Its time in the water, on the timeline of all its chapters."""
    start_by: Decider | None
    end_by: Decider | None
    """None where nothing is left out."""
    effort_seconds: float
    uncounted_animals: int
    """How many times people marked an animal outside the counted time."""


def list_deployments(samples: Samples, *, progress: OnProgress = silent) -> list[DeploymentRow]:
    """Those with a file in `samples`, by name."""
    survey, within = prepare(samples, progress)
    places = deployments_of(survey)
    return rows_of(survey, places, layouts_within(survey, places, within))


def layouts_within(survey: Survey, places: Deployments, within: Selection | None) -> list[Layout]:
    if within is None:
        return list(places.layouts.values())
    keys = {file.key for file in survey.files(Q.ORIGINALS, File.media_id, within=within)}
    return [layout for layout in places.layouts.values() if not keys.isdisjoint(layout.files)]


def rows_of(survey: Survey, places: Deployments, layouts: Sequence[Layout]) -> list[DeploymentRow]:
    uncounted = uncounted_animals(survey, places, layouts)
    return [_row(places, layout, uncounted.get(layout.name, 0)) for layout in layouts]


def _row(places: Deployments, layout: Layout, uncounted: int) -> DeploymentRow:
    place, time = places.of(layout.first.media_id), places.counted_time(layout)
    zone = places.facts.of(layout.first).time_zone
    files = [video.original for video in layout.videos]
    return DeploymentRow(
        name=layout.name,
        videos=len(files),
        stills=len(layout.files) - len(files),
        date=place.iso_time(0),
        time_zone=f"UTC{zone:+g}" if isinstance(zone, float) else zone,
        site=place.site,
        location=place.location,
        latitude=place.latitude,
        longitude=place.longitude,
        depth_m=place.depth_m,
        bait=place.bait,
        status=place.status,
        observer=place.observer,
        soak_seconds=time.soak_seconds,
        start_seconds=time.effort_start_seconds,
        end_seconds=time.haul_seconds,
        start_by=time.decided_by["start"],
        end_by=time.decided_by["end"],
        effort_seconds=effort_of((places.of(file.media_id), file.duration_seconds) for file in files),
        uncounted_animals=uncounted,
    )


def uncounted_animals(survey: Survey, places: Deployments, layouts: Iterable[Layout]) -> dict[str, int]:
    """By deployment, for those that have any."""
    spans = {
        video.original.media_id: span
        for layout in layouts
        for video in layout.videos
        if (span := places.counted_time(layout).counted(video))
    }
    counts: dict[str, int] = {}
    for key, said in Resolver(survey, sources=spans).files.items() if spans else ():
        for answer in said.answers:
            if answer.has_animal and not holds(spans[key], *answer.extent):
                name = places.layout_of(key).name
                counts[name] = counts.get(name, 0) + 1
    return counts


def uncounted_sentences(survey: Survey, places: Deployments, layouts: Sequence[Layout]) -> Iterator[str]:
    if counts := uncounted_animals(survey, places, layouts):
        marks = plural(sum(counts.values()), "verdict")
        yield f"The counted time of {some_of(list(counts))} leaves out {marks} with an animal."
