"""Errors whose message is written for the user."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


class MwdError(Exception):
    """Something that the user can put right. The message names the cause."""


class UnreadableMedia(MwdError):
    """A file's content cannot be decoded, so trying again will not help."""


def plural(count: int, noun: str, nouns: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else nouns or noun + 's'}"


def faults_of(error: "ValidationError") -> str:
    return "; ".join(
        f"{'.'.join(map(str, fault['loc'])) or 'the whole'}: {fault['msg']}" for fault in error.errors()
    )
