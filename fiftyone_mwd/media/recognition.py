"""Telling which files are known already: as they were, with new tags, or as a copy that has since finished."""

import hashlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Generic, TypeVar

from fiftyone_mwd.media.content import Content, Identity, content_of, starts_with

Key = TypeVar("Key")
_FEWEST_TELLING_BYTES = 4096
"""A shorter start, such as an empty file's, is shared by many files."""


@dataclass(frozen=True)
class KnownFile:
    identity: Identity
    paths: Sequence[Path]
    was_replaced: bool = False
    was_readable: bool = True
    size_bytes: int = 0
    """Stands in for the length of an identity that has nothing but its media id."""

    @property
    def written(self) -> str:
        media_id = self.identity.media_id
        return self.identity.written or f"{media_id}:{self.size_bytes}:{media_id}"


@dataclass
class Recognition:
    media_ids: dict[Path, str] = field(default_factory=dict)
    """Of every path. Copies share one, whatever their tags."""
    finished: dict[str, str] = field(default_factory=dict)
    """The files that had been seen half copied, each with its id from now on.

    That is the same id, unless too little had been copied to tell one file from another.
    """
    superseded: set[str] = field(default_factory=set)
    """Half copies that have grown into a file which is known apart from them."""


@dataclass(frozen=True)
class Scan(Generic[Key]):
    met: list[Key]
    """The known files that were found, or that have something else at one of their paths."""
    contents: dict[Path, Content]
    """Of what was found, and of the other paths of those files."""
    recognition: Recognition


def scan(
    known: Mapping[Key, KnownFile],
    found: Mapping[Path, Content],
    read: Callable[[Sequence[Path]], Iterable[Content | OSError]],
) -> Scan[Key]:
    """Recognises what was found. A file is only said to have left a path once that path has been `read`."""
    signs = {sign for content in found.values() for sign in content if sign}
    met = {
        key: one
        for key, one in known.items()
        if not signs.isdisjoint(one.identity) or any(path in found for path in one.paths)
    }
    others = list({path: None for one in met.values() for path in one.paths if path not in found})
    contents = {
        **found,
        **{p: c for p, c in zip(others, read(others), strict=True) if isinstance(c, Content)},
    }
    files = [met.get(key) or replace(one, paths=()) for key, one in known.items()]
    return Scan(list(met), contents, recognise(files, contents))


def recognise(known: Sequence[KnownFile], found: Mapping[Path, Content]) -> Recognition:
    result = Recognition()
    by_bytes = {one.written.partition(":")[0]: one.identity for one in reversed(known)}
    for path, content in found.items():
        if (identity := by_bytes.get(content.media_id)) and identity.has_the_bytes_of(content):
            result.media_ids[path] = identity.media_id
    changed = {path: content for path, content in found.items() if path not in result.media_ids}

    by_pictures = {_key(found[path]): media_id for path, media_id in result.media_ids.items()}
    for one in reversed(known):
        edited = [path for path in one.paths if path in changed]
        if fingerprint := one.identity.fingerprint or _fingerprint_before_editing(one.identity, edited):
            by_pictures.setdefault(fingerprint, one.identity.media_id)
            in_place = (path for path in edited if changed[path].fingerprint == fingerprint)
            result.media_ids |= dict.fromkeys(in_place, one.identity.media_id)

    present = {by_pictures.get(_key(content)) for content in changed.values()} | set(
        result.media_ids.values()
    )
    taken = {one.identity.media_id for one in known}
    for one in known:
        media_id = one.identity.media_id
        # A replaced file was compared with the one at its path when that was new.
        candidates = [path for path in one.paths if path in (changed if one.was_replaced else found)]
        grown = None if media_id in present else next((p for p in candidates if _continues(p, one)), None)
        if grown is None:
            continue
        present.add(media_id)
        if _key(found[grown]) in by_pictures:
            result.superseded.add(media_id)
            continue
        is_telling = one.was_readable or int(one.written.split(":")[1]) >= _FEWEST_TELLING_BYTES
        new_id = media_id if is_telling else _free_id(found[grown], taken)
        result.finished[media_id] = by_pictures[_key(found[grown])] = new_id

    for path, content in changed.items():
        result.media_ids.setdefault(path, by_pictures.setdefault(_key(content), _free_id(content, taken)))
    result.media_ids = {path: result.media_ids[path] for path in found}
    return result


def _key(content: Content) -> str:
    return content.fingerprint or content.written


def _continues(path: Path, earlier: KnownFile) -> bool:
    with suppress(OSError):
        return starts_with(path, earlier.written)
    return False


def _fingerprint_before_editing(identity: Identity, paths: Sequence[Path]) -> str | None:
    """For a file that was edited before it was given one. ExifTool leaves the old file beside the new."""
    for path in () if identity.written else paths:
        with suppress(OSError):
            before = content_of(path, stored_at=path.with_name(f"{path.name}_original"))
            if identity.has_the_bytes_of(before):
                return before.fingerprint
    return None


def _free_id(content: Content, taken: set[str]) -> str:
    """A file that has grown keeps the id of its first half, and that half may turn up again elsewhere."""
    media_id = content.media_id
    while media_id in taken:
        media_id = hashlib.sha256(media_id.encode()).hexdigest()[: len(media_id)]
    return media_id
