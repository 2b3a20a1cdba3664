"""All that is known of each file: its time and place, its deployment, and how much of it counts."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property

from fiftyone_mwd.deployments.clocks import Clocks
from fiftyone_mwd.deployments.counted import CountedTime, Trims
from fiftyone_mwd.deployments.facts import Edits
from fiftyone_mwd.deployments.layout import Layout, lay_out
from fiftyone_mwd.deployments.records import Deployment, Original
from fiftyone_mwd.deployments.sheet import DeploymentSheet, Facts
from fiftyone_mwd.errors import some_of
from fiftyone_mwd.media.info import Capture

_AS_GIVEN = {"site", "location", "status", "observer", "bait", "depth_m"}


class Deployments(Clocks):
    def __init__(
        self,
        sheet: DeploymentSheet,
        originals: Iterable[Original],
        species: str | None = None,
        *,
        edits: Edits | None = None,
        trims: Trims | None = None,
    ) -> None:
        super().__init__(sheet, originals, edits)
        self._species, self.trims = species, trims or Trims()
        self._counted: dict[str, CountedTime] = {}

    @cached_property
    def layouts(self) -> dict[str, Layout]:
        """By the deployment's name."""
        return {layout.name: layout for layout in lay_out(self)}

    @cached_property
    def _layout_by_file(self) -> dict[str, Layout]:
        return {media_id: layout for layout in self.layouts.values() for media_id in layout.files}

    def layout_of(self, media_id: str) -> Layout:
        return self._layout_by_file[media_id]

    def counted_time(self, layout: Layout) -> CountedTime:
        if layout.name not in self._counted:
            soak_seconds = self.facts.of(layout.first).soak_seconds
            self._counted[layout.name] = CountedTime(layout, self.trims, soak_seconds)
        return self._counted[layout.name]

    def of(self, media_id: str) -> Deployment:
        original = self.originals.get(media_id)
        if original is None:
            return Deployment()
        facts, layout = self.facts.of(original), self.layout_of(media_id)
        file, time = layout.files[media_id], self.counted_time(layout)
        latitude, longitude = self._position(original, facts)
        return replace(
            self.time_of(media_id),
            **{name: getattr(facts, name) for name in _AS_GIVEN},
            latitude=latitude,
            longitude=longitude,
            species=facts.species or self._species,
            name=layout.name,
            camera=file.camera,
            offset_seconds=file.start_seconds,
            effort_start_seconds=time.effort_start_seconds,
            # A span makes the resolver go by the frames, and not by sightings that were stored for less time.
            counted=time.counted(file) or ((0, original.duration_seconds) if original.was_trimmed else None),
            unless_proposed=time.unless_proposed(file),
            left_by_people=time.left_by_people(file),
        )

    def _position(self, original: Original, facts: Facts) -> tuple[float | None, float | None]:
        """A person's edit, or the file's own, or the sheet's. Later chapters have no fix, so they take the first's."""
        if "latitude" in self.facts.edited(original):
            return facts.latitude, facts.longitude
        chapters = self.facts.recording_of(original).files if original.is_video else ()
        sources: list[Capture | Facts] = [original.capture, *(chapter.capture for chapter in chapters), facts]
        return next(
            ((one.latitude, one.longitude) for one in sources if one.latitude is not None), (None, None)
        )


class Doubts:
    """Gathers what was assumed about the times that were used."""

    def __init__(self) -> None:
        self._files: dict[str, list[str]] = {}

    def note(self, name: str, deployment: Deployment) -> None:
        for doubt in deployment.doubts:
            self._files.setdefault(doubt, []).append(name)

    def sentences(self) -> list[str]:
        return [f"For {some_of(files)}, {doubt}." for doubt, files in self._files.items()]
