"""Errors whose message is written for the user."""


class MwdError(Exception):
    """Something that the user can put right. The message names the cause."""


class UnreadableMedia(MwdError):
    """A file's content cannot be decoded, so trying again will not help."""


def plural(count: int, noun: str, nouns: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else nouns or noun + 's'}"
