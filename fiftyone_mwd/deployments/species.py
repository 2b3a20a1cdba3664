"""Scientific names, for the formats that need one."""

import re
from dataclasses import dataclass

from fiftyone_mwd.errors import MwdError

# "Minke whale" has the shape of a scientific name, so only its words give it away. None of these is also Latin.
_ENGLISH = re.compile(
    r"(?:whale|dolphin|porpoise|shark|\w*ray|skate|turtle|tortoise|terrapin|seal|sea|manatee|otter|penguin|\w*fish|eel"
    r"|crab|lobster|shrimp|prawn|squid|seahorse|snake|grouper|snapper|wrasse|cod|trout|salmon|tuna|bream|bass|trevally"
    r"|minke|humpback|loggerhead|leatherback|hawksbill|flatback|ridley|hammerhead|reef|green|giant|common|animal)s?"
)
_RANK = re.compile(r"(?:subsp|ssp)\.?", re.IGNORECASE)
_UNSURE = ("sp", "spp", "cf", "aff")
_LATIN = re.compile(
    r"[A-Z][a-z]+(?:us|a|um|is|es|os|as|ys|ps|x|on|do) [a-z]+(?:us|a|um|is|i|ae|es|os|as|ps|x|ns|on)"
)


@dataclass(frozen=True)
class ScientificName:
    text: str
    """As it was written, author included, with a capital for the genus."""
    genus: str
    epithets: tuple[str, ...]
    """The species, and any subspecies. Empty for a genus or a higher group."""


def looks_scientific(name: str) -> bool:
    """Only where both words end as Latin ones do. Any other scientific name has to be given as one."""
    return bool(_LATIN.fullmatch(name)) and not any(map(_ENGLISH.fullmatch, name.lower().split()))


def scientific_name(text: str) -> ScientificName:
    genus, *rest = text.split()
    epithets: list[str] = []
    for word in rest:
        if _RANK.fullmatch(word) or (not epithets and re.fullmatch(r"\(\w+\)", word)):  # or a subgenus
            continue
        is_author = bool(epithets) and word.istitle() and not rest[0].istitle()
        if is_author or word.lower() in _UNSURE or not word.replace("-", "").isalpha():
            break
        epithets.append(word.lower())
    if not genus.isalpha() or any(map(_ENGLISH.fullmatch, (genus.lower(), *epithets))):
        raise MwdError(f"The species {text!r} is not a scientific name. Write one such as Chelonia mydas.")
    return ScientificName(" ".join([genus.capitalize(), *rest]), genus.capitalize(), tuple(epithets))
