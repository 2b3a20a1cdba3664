"""Positions as they are published, which may be rounded to protect a site."""

from fiftyone_mwd.deployments.records import Deployment

_HALF_DIAGONAL_METRES = 78_700  # of one degree square at the equator
_EXACT_DECIMALS = 7


def rounded_position(place: Deployment, decimals: int | None) -> tuple[float, float] | None:
    """Latitude and longitude."""
    if place.latitude is None or place.longitude is None:
        return None
    digits = _EXACT_DECIMALS if decimals is None else decimals
    return round(place.latitude, digits), round(place.longitude, digits)


def uncertainty_metres(decimals: int) -> int:
    return max(1, round(_HALF_DIAGONAL_METRES / 10**decimals))
