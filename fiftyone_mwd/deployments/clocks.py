"""Each file's true time. A time is right, unknown, or named as assumed."""

from collections.abc import Iterable
from datetime import UTC, date, datetime, timedelta
from functools import cached_property

from fiftyone_mwd.deployments.cells import as_zone
from fiftyone_mwd.deployments.chapters import Chapter, place_chapters
from fiftyone_mwd.deployments.facts import Edits, KnownFacts
from fiftyone_mwd.deployments.recordings import in_name_order
from fiftyone_mwd.deployments.records import Deployment, Original, later
from fiftyone_mwd.deployments.sheet import DeploymentSheet, Facts, Parts

_LONGEST_DEPLOYMENT = timedelta(days=366)
_CLOCK_DRIFT_HOURS = 0.1
_CORRECT_IT = "The sheet's true_start or clock_correction puts a clock right"
_TAKEN_AS_LOCAL = (
    "the clock is taken as local time. Newer GoPros and phones keep UTC: the sheet's clock can say which"
)
_TAKEN_AS_UTC = "the clock is taken as UTC, as only that fits the sheet's date"
_GIVEN_IN_UTC = "the time is given in UTC, as no time_zone is known, so the local day may differ"
_CHAPTER_MISSING = "an earlier chapter is missing, so the time is an estimate"
_CLOCK_SET_ASIDE = f"the clock seems to have been reset, so only the sheet's date is given. {_CORRECT_IT}"
_CLOCK_DIFFERS = f"the clock gives another day than the sheet, and is followed. {_CORRECT_IT}"
_CLOCK_LOOKS_RESET = f"the clock says 1 January, as after a flat battery. {_CORRECT_IT}"


class Clocks:
    """Takes all of a survey's originals, since chapters and corrected clocks depend on other files."""

    def __init__(
        self, sheet: DeploymentSheet, originals: Iterable[Original], edits: Edits | None = None
    ) -> None:
        self.sheet = sheet
        self.originals = {original.media_id: original for original in originals}
        self.facts = KnownFacts(sheet, self.originals.values(), edits or {})
        self._chapters = place_chapters(self.originals.values())

    def time_of(self, media_id: str) -> Deployment:
        """With only its start, speed and doubts."""
        original = self.originals.get(media_id)
        if original is None:
            return Deployment()
        facts = self.facts.of(original)
        start, doubts = self._start(original, facts)
        if original.seen_on and Deployment(start=start).day_at(0) != original.seen_on:
            start, doubts = original.seen_on, []
        return Deployment(start=start, speed=speed_of(original.frame_rate, facts), doubts=tuple(doubts))

    def _start(self, original: Original, facts: Facts) -> tuple[date | None, list[str]]:
        folder = self.facts.started_with(original)
        clock, doubts = self._clock(original, facts)
        if (
            not facts.true_start
            and facts.clock_correction_seconds is None
            and (true := self._by_gps(original))
        ):
            return _in_local_time(true, clock, facts)
        if clock is None:
            return self._start_without_a_clock(original, facts) or _day_alone(original, facts)
        if folder is not None and facts.true_start:
            since_first = clock.replace(tzinfo=None) - self._first_clocks[folder]
            start = facts.true_start.replace(tzinfo=as_zone(facts.time_zone))
            return later(start, since_first.total_seconds()), [
                doubt for doubt in doubts if doubt == _CHAPTER_MISSING
            ]
        if facts.day and clock.date() != facts.day:
            if _looks_reset(clock.date(), facts.day):
                return facts.day, [_CLOCK_SET_ASIDE]
            doubts.append(_CLOCK_DIFFERS)
        elif not facts.day and (clock.month, clock.day) == (1, 1) and facts.clock_correction_seconds is None:
            doubts.append(_CLOCK_LOOKS_RESET)
        return clock, doubts

    def _by_gps(self, original: Original) -> datetime | None:
        """From any chapter of its recording, as those under water have no signal."""
        if original.is_video:
            recording = self.facts.recording_of(original)
            for file in recording.files:
                if time := file.capture.satellite_time:
                    return later(time, recording.start_of(original) - recording.start_of(file))
        return None

    def _start_without_a_clock(self, original: Original, facts: Facts) -> tuple[date, list[str]] | None:
        """A true start is that of the first file, and only that file's later chapters are known to follow it."""
        folder = self.facts.started_with(original)
        if folder is None or not facts.true_start or folder in self._first_clocks:
            return None
        first, recording = self._first_files[folder], self.facts.recording_of(original)
        if original is not first and not (original.is_video and first in recording.files):
            return None
        since = recording.start_of(original) - recording.start_of(first) if original.is_video else 0
        start = facts.true_start.replace(tzinfo=as_zone(facts.time_zone))
        return later(start, since * speed_of(original.frame_rate, facts)), []

    @cached_property
    def _first_files(self) -> dict[Parts | None, Original]:
        last_first = sorted(self.originals.values(), key=lambda one: in_name_order(one.path), reverse=True)
        return {self.facts.started_with(original): original for original in last_first}

    def _clock(self, original: Original, facts: Facts) -> tuple[datetime | None, list[str]]:
        """The local time of the first frame, by the camera."""
        chapter = self._chapters.get(original.media_id) or Chapter(original.capture, 0, is_assumed=False)
        written, kind, zone = chapter.capture.time, chapter.capture.clock_kind, as_zone(facts.time_zone)
        if written is None or kind == "date":
            return None, []
        doubts = [_CHAPTER_MISSING] if chapter.is_assumed else []
        written = later(written, facts.clock_correction_seconds or 0)
        as_local = written.replace(tzinfo=written.tzinfo or zone)
        as_utc = written if written.tzinfo else written.replace(tzinfo=UTC).astimezone(zone or UTC)
        is_utc = not written.tzinfo and "utc" in (kind, facts.clock)
        if kind == "local or utc" and facts.clock is None:
            is_utc = as_utc.date() == facts.day != as_local.date() and not facts.true_start
            doubts += [] if as_utc == as_local else [_TAKEN_AS_UTC if is_utc else _TAKEN_AS_LOCAL]
        doubts += [_GIVEN_IN_UTC] if is_utc and zone is None else []
        after = chapter.seconds_after_clock * speed_of(original.frame_rate, facts)
        return later(as_utc if is_utc else as_local, after), doubts

    @cached_property
    def _first_clocks(self) -> dict[Parts, datetime]:
        first: dict[Parts, datetime] = {}
        for original in self.originals.values():
            clock, _ = self._clock(original, self.facts.of(original))
            if clock and (folder := self.facts.started_with(original)) is not None:
                first[folder] = min(first.get(folder, datetime.max), clock.replace(tzinfo=None))
        return first


def _in_local_time(true: datetime, clock: datetime | None, facts: Facts) -> tuple[datetime, list[str]]:
    """Where the sheet gives no zone, a camera's clock that is a whole zone from the true time shows it."""
    zone = as_zone(facts.time_zone)
    if zone is None and clock:
        hours = (clock.replace(tzinfo=UTC) - true) / timedelta(hours=1)
        whole = round(2 * hours) / 2
        is_a_zone = whole and -12 <= whole <= 14 and abs(hours - whole) <= _CLOCK_DRIFT_HOURS
        zone = as_zone(whole) if is_a_zone else clock.tzinfo if clock.utcoffset() else None
    return true.astimezone(zone or UTC), [] if zone else [_GIVEN_IN_UTC]


def _day_alone(original: Original, facts: Facts) -> tuple[date | None, list[str]]:
    if facts.true_start or original.capture.time is None:
        return facts.true_start.date() if facts.true_start else facts.day, []
    day = later(original.capture.time, facts.clock_correction_seconds or 0).date()
    if facts.day and _looks_reset(day, facts.day):
        return facts.day, [_CLOCK_SET_ASIDE]
    return day, [] if facts.day in (None, day) else [_CLOCK_DIFFERS]


def speed_of(frame_rate: float | None, facts: Facts) -> float:
    return frame_rate * facts.frame_interval_seconds if frame_rate and facts.frame_interval_seconds else 1


def _looks_reset(by_the_clock: date, by_the_sheet: date) -> bool:
    """A camera that lost power starts again on 1 January of an earlier year, and runs on from there."""
    behind = by_the_sheet - by_the_clock
    return by_the_clock.month == 1 and behind > (
        timedelta(days=31) if by_the_clock.day == 1 else _LONGEST_DEPLOYMENT
    )
