"""What a format needs to know of the footage, and nothing says."""

from fiftyone_mwd.errors import MwdError, some_of
from fiftyone_mwd.resolver.footage import Footage
from fiftyone_mwd.resolver.timelines import Timeline


class Gaps:
    """Gathers what is missing, so that one message can name it all."""

    def __init__(self) -> None:
        self._files: dict[str, list[str]] = {}

    def note(self, subject: Footage | Timeline, facts: dict[str, object]) -> bool:
        """Returns whether any of `facts` is missing."""
        missing = [name for name, value in facts.items() if value is None]
        for name in missing:
            self._files.setdefault(name, []).append(subject.name)
        return bool(missing)

    def sentences(self) -> list[str]:
        return [f"No {name} is known for {some_of(files)}." for name, files in self._files.items()]

    def refuse(self, reader: str) -> None:
        if self._files:
            raise MwdError(
                f"{reader} needs more than the files say. {' '.join(self.sentences())} Give a deployments "
                "sheet with the column folder and any of site, latitude, longitude, time_zone, species, date."
            )
