"""Parts of an open file, read as if they were one run of bytes."""

import hashlib
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import BinaryIO

_HASH_WHOLE_BELOW = 64 * 2**20
_BLOCKS, _BLOCK_BYTES = 32, 128 * 2**10
_READ_BYTES = 2**20


class Excerpt:
    def __init__(self, file: BinaryIO, parts: Iterable[range]) -> None:
        self._file, self._parts = file, list(parts)
        self._starts = [0, *accumulate(map(len, self._parts))]
        self.size = self._starts[-1]

    def read(self, start: int, count: int) -> bytes:
        """Fewer bytes only at the end."""
        pieces = []
        for index in range(bisect_right(self._starts, start) - 1, len(self._parts)):
            if count <= 0:
                break
            wanted = self._parts[index][max(0, start - self._starts[index]) :][:count]
            self._file.seek(wanted.start)
            pieces.append(self._file.read(len(wanted)))
            count -= len(wanted)
        return b"".join(pieces)

    def spread(self, blocks: int, block_bytes: int) -> Iterator[bytes]:
        """Evenly spread blocks, the first and the last among them; or all of it, if they would overlap."""
        if self.size <= blocks * block_bytes:
            yield self.read(0, self.size)
            return
        for block in range(blocks):
            yield self.read(block * (self.size - block_bytes) // (blocks - 1), block_bytes)

    def digest(self, *, is_video: bool, preamble: bytes = b"") -> str:
        """A hash of the size and the bytes; of evenly spread blocks only, in a large video."""
        digest = hashlib.sha256(preamble + f"{self.size}:".encode())
        for block in (
            self.spread(_BLOCKS, _BLOCK_BYTES)
            if is_video and self.size >= _HASH_WHOLE_BELOW
            else (self.read(start, _READ_BYTES) for start in range(0, self.size, _READ_BYTES))
        ):
            digest.update(block)
        return digest.hexdigest()[:24]
