"""Errors whose message is written for the user."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError

_MOST_NAMED = 5


class MwdError(Exception):
    """Something that the user can put right. The message names the cause."""


class UnreadableMedia(MwdError):
    """A file's content cannot be decoded, so trying again will not help."""


def plural(count: int, noun: str, nouns: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else nouns or noun + 's'}"


def some_of(names: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(names))
    rest = f" and {len(distinct) - _MOST_NAMED:,} more" if len(distinct) > _MOST_NAMED else ""
    return ", ".join(distinct[:_MOST_NAMED]) + rest


def unread_columns_sentence(headings: Iterable[str]) -> str:
    listed = ", ".join(headings)
    return listed and f"These columns were not read: {listed}."


def faults_of(error: "ValidationError") -> str:
    return "; ".join(
        f"{'.'.join(map(str, fault['loc'])) or 'the whole'}: {fault['msg']}" for fault in error.errors()
    )
