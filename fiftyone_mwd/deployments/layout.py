"""Which files make up each deployment, what it is called, and where each file lies on its timeline."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import chain, count, repeat
from operator import itemgetter
from pathlib import Path

from scipy.cluster.hierarchy import DisjointSet

from fiftyone_mwd.deployments.clocks import Clocks
from fiftyone_mwd.deployments.recordings import STILLS, Recording, in_name_order
from fiftyone_mwd.deployments.records import Original
from fiftyone_mwd.deployments.stereo import SLACK_SECONDS, Twin, twins_of

_Twins = Mapping[str, Sequence[Twin]]
_ONE_BATCH = timedelta(seconds=0.5)


@dataclass(frozen=True)
class LaidFile:
    """Its start and end are true seconds on the timeline."""

    original: Original
    start_seconds: float
    speed: float = 1
    camera: int = 0

    @property
    def end_seconds(self) -> float:
        return self.start_seconds + self.original.duration_seconds * self.speed

    def own_seconds(self, on_timeline: float) -> float:
        return round((on_timeline - self.start_seconds) / self.speed, 6)


@dataclass(frozen=True)
class Layout:
    name: str
    recordings: Sequence[Recording]
    files: Mapping[str, LaidFile]
    """By media id: the main camera's videos in order, then those of other cameras, then stills."""

    @property
    def first(self) -> Original:
        return next(iter(self.files.values())).original

    @property
    def videos(self) -> list[LaidFile]:
        return [file for file in self.files.values() if file.original.is_video]

    @property
    def chapters(self) -> list[LaidFile]:
        """The main camera's videos."""
        return [video for video in self.videos if video.camera == 0]


def lay_out(clocks: Clocks) -> list[Layout]:
    """A recording is a deployment, unless the sheet gives several one name, or a rig's cameras made them together."""
    twins, facts = twins_of(clocks), clocks.facts
    sets, named = DisjointSet(facts.recordings), dict[tuple[str, str | None], Recording]()
    for recording in facts.recordings:
        # Some people number the deployments of each site from 1.
        if (own := facts.of(recording.files[0])).deployment:
            sets.merge(recording, named.setdefault((own.deployment.casefold(), own.site), recording))
        for twin in chain(*(twins.get(file.media_id, ()) for file in recording.files)):
            sets.merge(recording, facts.recording_of(clocks.originals[twin.media_id]))
    groups = (sorted(group, key=lambda one: in_name_order(one.files[0].path)) for group in sets.subsets())
    return _named([Layout("", group, _laid(group, clocks, twins)) for group in groups], clocks, twins)


def _laid(recordings: Sequence[Recording], clocks: Clocks, twins: _Twins) -> dict[str, LaidFile]:
    videos = [recording for recording in recordings if recording.starts]
    main = [one for one in videos if not _main_twin(one, twins)] or videos
    laid = {file.original.media_id: file for file in _in_sequence(main, clocks, twins)}
    for recording in (one for one in videos if one not in main):
        at, twin = _main_twin(recording, twins) or (0, None)
        beside = laid.get(twin.media_id) if twin else None
        start = beside.start_seconds - twin.shift_seconds * beside.speed if twin and beside else 0
        start -= recording.starts[at] * clocks.time_of(recording.files[0].media_id).speed
        laid |= {file.original.media_id: file for file in _chapters(recording, clocks, start, camera=1)}
    stills = [file for recording in recordings if not recording.starts for file in recording.files]
    times = {still.media_id: _clock(still, clocks) for still in stills}
    zero = min(filter(None, times.values()), default=None)
    for first in list(laid.values())[:1]:
        zero = (clock := _clock(first.original, clocks)) and clock - first.start_seconds
    for still in sorted(stills, key=lambda one: times[one.media_id] or 0):
        time, camera = times[still.media_id], any(twin.is_main for twin in twins.get(still.media_id, ()))
        laid[still.media_id] = LaidFile(still, time - zero if time and zero else 0, camera=int(camera))
    return dict(sorted(laid.items(), key=lambda pair: (not pair[1].original.is_video, pair[1].camera)))


def _main_twin(recording: Recording, twins: _Twins) -> tuple[int, Twin] | None:
    """The first chapter that the rig's main camera has too, and that camera's file."""
    pairs = ((at, twin) for at, file in enumerate(recording.files) for twin in twins.get(file.media_id, ()))
    return next(((at, twin) for at, twin in pairs if twin.is_main), None)


def _in_sequence(recordings: Sequence[Recording], clocks: Clocks, twins: _Twins) -> Iterator[LaidFile]:
    """By their clocks, or else end to end. Folders that were filmed at the same time are different cameras."""
    times = {one: _clock(one.files[0], clocks) or 0.0 for one in recordings}
    is_timed, zero = all(times.values()), min(times.values(), default=0.0)
    ends: dict[int, float] = defaultdict(float)
    cameras: dict[Path, int] = {}
    for recording in sorted(recordings, key=times.__getitem__) if is_timed else recordings:
        start = times[recording] - zero if is_timed else 0
        if recording.folder not in cameras:
            is_apart = not is_timed and recording.files[0].media_id not in twins
            free = (camera for camera in count() if is_apart or ends[camera] <= start + SLACK_SECONDS)
            cameras[recording.folder] = next(free)
        camera = cameras[recording.folder]
        start = start if start > ends[camera] + SLACK_SECONDS or not ends[camera] else ends[camera]
        # The first chapters may be missing, and the clock is that of the first which is there.
        missing = recording.starts[0] * clocks.time_of(recording.files[0].media_id).speed
        if len(recordings) == 1:
            start += missing
        files = _chapters(recording, clocks, start - missing, camera)
        ends[camera] = files[-1].end_seconds
        yield from files


def _chapters(recording: Recording, clocks: Clocks, start_seconds: float, camera: int) -> list[LaidFile]:
    speed = clocks.time_of(recording.files[0].media_id).speed
    return [
        LaidFile(file, round(start_seconds + start * speed, 6), speed, camera)
        for file, start in zip(recording.files, recording.starts, strict=True)
    ]


def _clock(original: Original, clocks: Clocks) -> float | None:
    """Seconds by the wall clock, which is all that files without a time zone can be compared by."""
    start = clocks.time_of(original.media_id).start
    return (
        (start.replace(tzinfo=None) - datetime.min).total_seconds() if isinstance(start, datetime) else None
    )


def _named(layouts: Sequence[Layout], clocks: Clocks, twins: _Twins) -> list[Layout]:
    """Each gets the shortest name that was free when it was added, so that later footage changes none."""
    named, sharing, given = dict[str, Layout](), Counter[Path](), defaultdict[str, list[Layout]](list)
    for layout in layouts:
        firsts = (layout.first, *(recording.files[0] for recording in layout.recordings))
        name = next(filter(None, (clocks.facts.of(first).deployment for first in firsts)), "")
        given[name.casefold()].append(replace(layout, name=name))
    unnamed = given.pop("", [])
    for namesakes in given.values():
        for layout in namesakes:
            site = clocks.facts.of(layout.first).site if len(namesakes) > 1 else None
            name = f"{site}/{layout.name}" if site else layout.name
            if name.casefold() in named:
                unnamed.append(layout)
            else:
                named[name.casefold()] = replace(layout, name=name)

    def home(layout: Layout) -> Path:
        """The folders of a rig's cameras lie in the deployment's."""
        folder = clocks.facts.recording_of(layout.first).folder
        return folder.parent if twins.get(layout.first.media_id) else folder

    def names(layout: Layout) -> list[str]:
        folders = home(layout).parts[bool(home(layout).anchor) :]
        recording = clocks.facts.recording_of(layout.first)
        is_alone = folders and sharing[home(layout)] == 1 and (recording.starts or recording.label == STILLS)
        label = () if is_alone else (recording.label,)
        return ["/".join((*folders[-depth:], *label)) for depth in range(1, max(1, len(folders)) + 1)]

    for together in _added_together(unnamed):
        batch = sorted(together, key=lambda layout: layout.first.path)
        sharing.update(map(home, batch))
        options = list(map(names, batch))
        wanted = Counter(name.casefold() for name in chain(*options))
        for layout, own in zip(batch, options, strict=True):
            unshared = [name for name in own if wanted[name.casefold()] == 1]
            numbered = map("{} ({})".format, repeat(own[0]), count(1))
            name = next(one for one in chain(unshared, numbered) if one.casefold() not in named)
            named[name.casefold()] = replace(layout, name=name)
    return sorted(named.values(), key=lambda layout: in_name_order(Path(layout.name.casefold())))


def _added_together(layouts: Sequence[Layout]) -> list[list[Layout]]:
    """A script adds its samples one after another, and those count as one batch."""
    batches, last = list[list[Layout]](), datetime.min
    for added_at, layout in sorted(zip(map(_added_at, layouts), layouts, strict=True), key=itemgetter(0)):
        if not batches or added_at - last > _ONE_BATCH:
            batches.append([])
        batches[-1].append(layout)
        last = added_at
    return batches


def _added_at(layout: Layout) -> datetime:
    return min(file.original.added_at for file in layout.files.values())
