"""A verb spells out its keyword arguments, for editors and `help`, and a dataclass checks them."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any, TypeVar

Options = TypeVar("Options")


def given_options(kind: type[Any], arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Those of a verb's `locals()` that are fields of `kind`. One that is None is left to its default."""
    return {one.name: arguments[one.name] for one in fields(kind) if arguments[one.name] is not None}


def options_among(kind: type[Options], arguments: Mapping[str, Any]) -> Options:
    return kind(**given_options(kind, arguments))
