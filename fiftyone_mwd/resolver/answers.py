"""What people said of one file, and whose word counts where."""

from dataclasses import dataclass

Box = tuple[float, float, float, float]
"""x, y, width and height in 0..1 of the upright picture."""
Span = tuple[float, float]


@dataclass(frozen=True)
class Answer:
    """A person's word on a picture, and with a `span` on the sighting or video that it stands for."""

    label: str
    seconds: float = 0.0
    scope: str = "frame"
    span: Span | None = None
    elsewhere: bool = False
    """The animal is somewhere in the video, but maybe not in this picture."""
    by: str | None = None
    by_is_given: bool = False
    """The person chose that name; it is not the computer's login."""
    individual: str | None = None
    boxes: tuple[Box, ...] = ()

    @property
    def has_animal(self) -> bool:
        return self.label != "empty"


@dataclass(frozen=True)
class Claim:
    """A sign of an animal that a person left, and that is no standing verdict. It rules out absence all the same."""

    words: str
    span: Span | None = None
    """None if it may be anywhere in the file."""
