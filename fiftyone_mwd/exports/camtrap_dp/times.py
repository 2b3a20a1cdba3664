"""The package's times, all of which need a time of day and a zone."""

from collections.abc import Iterable
from datetime import UTC, datetime, time

from fiftyone_mwd.deployments.records import Span, later
from fiftyone_mwd.resolver.footage import Footage

Period = tuple[datetime, datetime]


def moment(footage: Footage, seconds: float) -> datetime:
    """What stands in for an unknown zone or hour is marked by `has_a_sure_time`."""
    place = footage.place
    at = place.time_at(seconds)
    assert at
    if not isinstance(at, datetime):
        at = later(datetime.combine(at, time()), place.on_timeline(seconds))
    return at.replace(tzinfo=at.tzinfo or UTC, microsecond=0)


def period(spans: Iterable[tuple[Footage, Span]]) -> Period:
    moments = [moment(footage, seconds) for footage, span in spans for seconds in span]
    return min(moments, key=datetime.timestamp), max(moments, key=datetime.timestamp)


def has_a_sure_time(footage: Footage) -> bool:
    start = footage.place.start
    return isinstance(start, datetime) and start.tzinfo is not None
