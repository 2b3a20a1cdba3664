"""Pictures as the encoder describes them: from the index where it has them, and else read now and added to it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from fiftyone_mwd.media.info import Size
from fiftyone_mwd.model.backends import Backend, Device, choose_device
from fiftyone_mwd.model.encoder import Descriptions, Encoder
from fiftyone_mwd.progress import OnProgress, Progress, silent
from fiftyone_mwd.scoring.index import Index
from fiftyone_mwd.scoring.setup import start_encoder
from fiftyone_mwd.training.cache import picture_batches
from fiftyone_mwd.training.examples import Example


class Describer:
    def __init__(self, index: Index, device: Device = "auto", others: Sequence[Index] = ()) -> None:
        """The `others` are only read."""
        self.index, self.encoder, self._device, self._others = index, index.encoder, device, others

    def describe(self, examples: Sequence[Example], report: OnProgress = silent) -> Descriptions:
        """In their order."""
        found = {
            key: some[[at]] for keys, some in self.batches(examples, report) for at, key in enumerate(keys)
        }
        return Descriptions.joined(found[example.key] for example in examples)

    def batches(
        self, examples: Sequence[Example], report: OnProgress = silent, *, skip_unreadable: bool = False
    ) -> Iterator[tuple[list[str], Descriptions]]:
        """With their keys, in any order."""
        missing, done = {example.key: example for example in examples}, 0
        for index in (self.index, *self._others):
            for keys, described in index.pictures(list(missing)):
                yield keys, described
                for key in keys:
                    del missing[key]
        size = self.encoder.size
        for batch, pictures in picture_batches(list(missing.values()), size, skip_unreadable=skip_unreadable):
            keys, described = (
                [example.key for example in batch],
                Descriptions(*self._backend.predict(pictures)),
            )
            self.index.add_pictures(keys, described)
            done += len(batch)
            report(Progress(f"Describing pictures at {size[0]}×{size[1]}", done, len(missing), "pictures"))
            yield keys, described

    def for_counting(self) -> "Describer":
        return Describer(Index(self.index.folder.parent, self.encoder.for_counting), self._device)

    @cached_property
    def _backend(self) -> Backend:
        return start_encoder(self.encoder, choose_device(self._device))


@dataclass(frozen=True)
class Describers:
    """One for each size of picture. `encoder` is a survey's own, whose weights then serve at any size."""

    root: Path
    device: Device = "auto"
    encoder: Encoder | None = None
    other_roots: tuple[Path, ...] = ()
    """The indexes of included surveys."""

    def at(self, size: Size) -> Describer:
        encoder = Encoder(self.encoder.weights, size) if self.encoder else Encoder.standard(size)
        others = (Index(root, encoder) for root in self.other_roots)
        return Describer(
            Index(self.root, encoder), self.device, [one for one in others if one.folder.is_dir()]
        )
