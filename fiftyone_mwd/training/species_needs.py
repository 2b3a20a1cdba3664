"""Which species have enough examples for a head, and what the others lack."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from fiftyone_mwd.errors import plural
from fiftyone_mwd.training.examples import Example

FEWEST_OF_A_CLASS = 5
_FEWEST_LEFT_TO_TRAIN = 3


@dataclass
class Tally:
    """Of one species: numbers of pictures."""

    present: int = 0
    absent: int = 0
    counted: int = 0
    """Of those where it is present."""

    def suffices(self, fewest: int) -> bool:
        """Counts can teach without a picture that lacks the species, which a baited camera may never take."""
        return self.present >= fewest and max(self.absent, self.counted) >= fewest


def tallies_of(examples: Iterable[Example]) -> dict[str, Tally]:
    tallies = defaultdict[str, Tally](Tally)
    for example in examples:
        for label in () if example.source else example.species:
            tally = tallies[label.species]
            tally.present += label.is_present
            tally.absent += not label.is_present
            tally.counted += bool(label.known_count)
    return dict(sorted(tallies.items()))


def what_species_lack(examples: Iterable[Example], train: Iterable[Example]) -> dict[str, str]:
    """For every species, in order of name. It lacks "" if it can be trained. `train` is among the `examples`."""
    in_training = tallies_of(train)

    def lack_of(name: str, tally: Tally) -> str:
        if not tally.suffices(FEWEST_OF_A_CLASS):
            short = {
                "with it": FEWEST_OF_A_CLASS - tally.present,
                "without it": FEWEST_OF_A_CLASS - tally.absent,
            }
            return " and ".join(f"{plural(n, 'more picture')} {what}" for what, n in short.items() if n > 0)
        left = in_training.get(name, Tally())
        if left.suffices(_FEWEST_LEFT_TO_TRAIN):
            return ""
        return f"pictures {'with' if left.present < _FEWEST_LEFT_TO_TRAIN else 'without'} it from another recording"

    return {name: lack_of(name, tally) for name, tally in tallies_of(examples).items()}


def teachable_species(examples: Iterable[Example], train: Iterable[Example]) -> list[str]:
    return [name for name, lack in what_species_lack(examples, train).items() if not lack]


def lacking_sentence(lacks: dict[str, str]) -> str:
    needs = "; ".join(f"{name} needs {lack}" for name, lack in lacks.items() if lack)
    return needs and f"Not learnt yet: {needs}."
