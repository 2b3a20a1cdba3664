"""Storing what people say about individuals, with its history, and undoing it."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

from bson import ObjectId

from fiftyone_mwd.survey import fields as F
from fiftyone_mwd.survey import identity_fields as ID
from fiftyone_mwd.survey.survey import Survey
from fiftyone_mwd.survey.table import Document, now
from fiftyone_mwd.survey.verdicts import reviewer


@dataclass(frozen=True)
class NamingResult:
    action: str
    """Give it to `undo_naming` to take back just this."""
    sample_ids: list[str]
    """The samples that changed."""

    @property
    def count(self) -> int:
        return len(self.sample_ids)


@contextmanager
def editing(survey: Survey) -> Iterator[None]:
    """Held from reading names to writing them, so that two tabs cannot cross."""
    ID.declare(survey)
    with survey.work.briefly("names"):
        yield


def record(survey: Survey, changes: Mapping[ObjectId, Document], *, via: str, by: str | None) -> NamingResult:
    """Sets people's fields as one action, while `editing`. Returns once they are on disk."""
    action = str(ObjectId())
    stamp = {"action": action, "via": via, "by": reviewer(by), "at": now()}
    steps = {}
    for sample in survey.images.with_ids(changes, ID.HISTORY, *{n for one in changes.values() for n in one}):
        values = {name: value for name, value in changes[sample["_id"]].items() if sample.get(name) != value}
        if values:
            entry = stamp | {"values": values, "previous": {name: sample.get(name) for name in values}}
            steps[sample["_id"]] = values | {ID.HISTORY: [*(sample.get(ID.HISTORY) or []), entry]}
    return _store(survey, action, steps)


def take_back(survey: Survey, action: str | None, *, by: str | None) -> NamingResult:
    """Undoes an action; by default this person's last. What was changed since then stands."""
    with editing(survey):
        action = action or _last_action(survey, reviewer(by))
        steps = {}
        for sample in survey.images.find({ID.HISTORY: {"$elemMatch": {"action": action, "undone_at": None}}}):
            live = [entry for entry in sample[ID.HISTORY] if not entry.get("undone_at")]
            index = next(index for index, entry in enumerate(live) if entry["action"] == action)
            undone, change = live[index], {ID.HISTORY: sample[ID.HISTORY]}
            undone |= {"undone_at": now(), "undone_by": reviewer(by)}
            for name, value in undone["values"].items():
                if later := next((entry for entry in live[index + 1 :] if name in entry["values"]), None):
                    if later["previous"].get(name) == value:
                        later["previous"][name] = undone["previous"].get(name)
                elif (sample.get(name) or None) == (value or None):  # or it was edited outside our verbs
                    change[name] = undone["previous"].get(name)
            steps[sample["_id"]] = change
        return _store(survey, action, steps)


def _store(survey: Survey, action: str, steps: Mapping[ObjectId, Document]) -> NamingResult:
    survey.images.modify([({"_id": key}, {"$set": change}) for key, change in steps.items()], durably=True)
    _relabel_candidates(survey, [key for key, change in steps.items() if change.get(ID.INDIVIDUAL)])
    return NamingResult(action, list(map(str, steps)))


def _relabel_candidates(survey: Survey, renamed: list[ObjectId]) -> None:
    """A candidate is a photo, so its label follows that photo's name."""
    names = {
        s.get(F.MEDIA_ID): s[ID.INDIVIDUAL]
        for s in survey.images.with_ids(renamed, F.MEDIA_ID, ID.INDIVIDUAL)
    }
    path = f"{ID.MATCHES}.classifications"
    survey.images.modify(
        [
            (
                {"_id": sample["_id"], f"{path}._id": candidate["_id"]},
                {"$set": {f"{path}.$.label": names[candidate["photo"]]}},
            )
            for sample in survey.images.having(
                f"{path}.photo", filter(None, names), f"{path}._id", f"{path}.photo"
            )
            for candidate in ID.candidates_of(sample)
            if candidate["photo"] in names
        ]
    )


def _last_action(survey: Survey, by: str) -> str:
    entries = (
        entry
        for sample in survey.images.find({f"{ID.HISTORY}.by": by}, ID.HISTORY)
        for entry in sample[ID.HISTORY]
        if entry["by"] == by and not entry.get("undone_at")
    )
    return max(((entry["at"], entry["action"]) for entry in entries), default=(None, ""))[1]
