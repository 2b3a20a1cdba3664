"""Records: stored documents behind typed attributes, which remember what was changed."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import KW_ONLY, dataclass
from datetime import UTC, datetime
from typing import Any, Generic, Self, TypeVar, overload

import fiftyone as fo
from fiftyone.core.odm import create_field

from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.survey.store.internals import add_fields

Document = dict[str, Any]
T = TypeVar("T")


def now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None)


class Record:
    """`loaded` names the fields that were read, or is None for all. Using another is a fault, not an empty value."""

    def __init__(self, document: Document | None = None, loaded: frozenset[str] | None = None) -> None:
        self.document, self.loaded = {} if document is None else document, loaded
        self.previous: Document = {}
        """The earlier value of each field that has changed since the record was saved."""

    @classmethod
    def new(cls, **values: Any) -> Self:
        record = cls()
        for attribute, value in values.items():
            getattr(cls, attribute).__set__(record, value)
        return record

    def stored(self, name: str) -> Any:
        value = self.document.get(name)
        if value is None and not self.has_loaded(name):
            raise LookupError(f"{name} was not read")
        return value

    def has_loaded(self, name: str) -> bool:
        return self.loaded is None or name in self.loaded or name in self.previous

    def put(self, name: str, value: Any) -> None:
        if not (self.has_loaded(name) and self.document.get(name) == value):
            self.previous.setdefault(name, self.document.get(name))
            self.document[name] = value


@dataclass(eq=False)
class Column(Generic[T]):
    """One stored field. With a `kind`, it is declared on the dataset. A `heavy` one is read only if asked for."""

    name: str
    kind: type | None = None
    description: str = ""
    _: KW_ONLY
    of: type | None = None
    """What a list holds."""
    default: Any = None
    read: Callable[[Any], T] | None = None
    write: Callable[[Any], Any] | None = None
    heavy: bool = False

    @overload
    def __get__(self, record: None, owner: type) -> Self: ...
    @overload
    def __get__(self, record: Record, owner: type | None = None) -> T: ...
    def __get__(self, record: Record | None, owner: type | None = None) -> Any:
        if record is None:
            return self
        value = record.stored(self.name)
        return self.default if value is None else self.read(value) if self.read else value

    def __set__(self, record: Record, value: T) -> None:
        if self.write is None:
            record.put(self.name, value)
        elif not (record.has_loaded(self.name) and self.__get__(record) == value):  # a new label has a new id
            record.put(self.name, None if value is None or value == () else self.write(value))

    def as_field(self, name: str) -> fo.Field:
        assert self.kind
        if issubclass(self.kind, fo.Label):
            return create_field(name, fo.EmbeddedDocumentField, self.kind, description=self.description)
        return create_field(name, self.kind, subfield=self.of, description=self.description)


def columns_of(*kinds: type) -> list[Column[Any]]:
    """Those that these classes define themselves."""
    return [one for kind in kinds for one in vars(kind).values() if isinstance(one, Column)]


def schema_of(columns: Iterable[Column[Any]], prefix: str = "") -> dict[str, Column[Any]]:
    return {prefix + column.name: column for column in columns if column.kind}


def declare(dataset: fo.Dataset, schema: Mapping[str, Column[Any]], *, frames: bool = False) -> list[str]:
    """Adds the fields that are missing, and names them. A user's field of another type is refused."""
    existing = dataset.get_frame_field_schema() if frames else dataset.get_field_schema()
    wanted = {name: column.as_field(name) for name, column in schema.items()}
    for name in wanted.keys() & existing.keys():
        own, ours = (getattr(field, "document_type", None) for field in (existing[name], wanted[name]))
        if not isinstance(existing[name], type(wanted[name])) or own is not ours:
            raise MwdError(
                f"{dataset.name} has a field {name} of another type. Rename it, or pass another field=."
            )
    missing = {name: field for name, field in wanted.items() if name not in existing}
    add_fields(dataset, missing, frames=frames)
    return list(missing)


def declare_attributes(dataset: fo.Dataset, label: str, **kinds: type) -> None:
    add_fields(dataset, {f"{label}.{name}": create_field(name, kind) for name, kind in kinds.items()})
