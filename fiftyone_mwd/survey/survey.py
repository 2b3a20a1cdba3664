"""A survey: a dataset of videos, a dataset of images, their settings and their work folder."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self, TypeAlias

import fiftyone as fo
from bson import ObjectId
from fiftyone.core.collections import SampleCollection
from fiftyone.core.utils import to_slug
from fiftyone.operators.store import ExecutionStore, ExecutionStoreService

from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.survey import fields as F
from fiftyone_mwd.survey.database import prepare_database
from fiftyone_mwd.survey.inheriting import inherit
from fiftyone_mwd.survey.outputs import Output
from fiftyone_mwd.survey.table import Table, dataset_id, root_dataset
from fiftyone_mwd.survey.work_folder import WorkFolder, moved

FORMAT_VERSION = 1
FORMAT_KEY = "mwd_format_version"
IMAGES_SUFFIX = "-images"
HALF_RESTORED = "half_restored"

Samples: TypeAlias = SampleCollection | str
"""A dataset, a view, or a dataset's name."""
Folder = str | os.PathLike[str]


def as_collection(samples: Samples) -> SampleCollection:
    if isinstance(samples, SampleCollection):
        return samples
    if not isinstance(samples, str):
        raise MwdError(
            f"Expected a FiftyOne dataset, a view or a dataset's name, not {type(samples).__name__}"
        )
    prepare_database()
    if not fo.dataset_exists(samples):
        known = ", ".join(survey_names()) or "none yet"
        raise MwdError(f"There is no survey or dataset named {samples!r}. Surveys: {known}.")
    return fo.load_dataset(samples, reload=True)


def survey_names() -> list[str]:
    """The one used last comes first."""
    prepare_database()
    names = [dataset["name"] for dataset in _our_datasets().sort("last_loaded_at", -1)]
    surveys = (
        name.removesuffix(IMAGES_SUFFIX) if name.removesuffix(IMAGES_SUFFIX) in names else name
        for name in names
    )
    return list(dict.fromkeys(surveys))


@dataclass(frozen=True)
class Survey:
    """`videos` is None for a user's own image dataset, which is its own home for human work."""

    videos: Table | None
    images: Table

    @classmethod
    def named(cls, name: str, *, work_dir: Folder | None = None, media_type: str = "video") -> Self:
        """Opens the survey, making it if there is none."""
        prepare_database()
        if not fo.dataset_exists(name):
            _require_unused(work_dir, by=name)
            _create(name, media_type)
        return cls.of(fo.load_dataset(name), work_dir=work_dir)

    @classmethod
    def find(cls, samples: Samples) -> Self | None:
        """The survey that these samples belong to, if there is one yet. Writes nothing."""
        survey = cls.find_in_any_state(samples)
        if survey and survey.store.get(HALF_RESTORED):
            raise MwdError(f"{survey.name} is only partly restored. Repeat mwd restore, or let it finish.")
        return survey

    @classmethod
    def find_or_inherit(cls, dataset: fo.Dataset) -> Self | None:
        """As `find`, but a clone or a merge of scored datasets becomes a survey."""
        survey = cls.find(dataset)
        is_copy = dataset.has_field(F.OutputFields().run) and not (survey and survey.output())
        return cls.of(dataset) if is_copy else survey

    @classmethod
    def find_in_any_state(cls, samples: Samples) -> Self | None:
        dataset = root_dataset(as_collection(samples))
        _require_known_format(dataset)
        partner = _partner(dataset)
        if dataset.media_type == "video":
            return cls(Table(dataset), partner) if partner else None
        if _store(dataset).get("work_dir") is None:
            return None
        return cls(partner, Table(dataset))

    @classmethod
    def of(cls, samples: Samples, *, work_dir: Folder | None = None) -> Self:
        """The survey that these samples belong to. Any video or image dataset becomes one."""
        dataset = root_dataset(as_collection(samples))
        survey = cls.find(dataset) or cls._adopt(dataset, work_dir)
        if work_dir is not None and (asked := WorkFolder(_absolute(work_dir))) != survey.recorded_work:
            if survey.recorded_work.exists or not asked.exists:
                raise MwdError(
                    f"{survey.name} keeps its work in {survey.recorded_work.path} already. `mwd amend` changes that."
                )
            survey.point_at(asked)
        survey.recorded_work.require(survey.name)
        for table, schema in ((survey.videos, F.VIDEO_SCHEMA), (survey.images, F.IMAGE_SCHEMA)):
            if table and not set(schema) <= set(table.dataset.get_field_schema()):
                table.dataset.reload()
                F.declare(table.dataset, schema)
                for indexed in sorted({F.MEDIA_ID, F.SOURCE, F.CANDIDATE} & set(schema)):
                    table.dataset.create_index(indexed)
                if table is survey.images:
                    F.declare_verdict_attributes(table.dataset)
        if survey.lacks_outputs:
            inherit(
                survey,
                [
                    other
                    for name in survey_names()
                    if name != survey.name and (other := cls.find_in_any_state(name))
                ],
            )
        return survey

    @classmethod
    def _adopt(cls, dataset: fo.Dataset, work_dir: Folder | None) -> Self:
        if dataset.media_type is None:
            dataset.media_type = "video"
        if dataset.media_type not in ("video", "image"):
            raise MwdError(
                f"{dataset.name} is a {dataset.media_type} dataset, and only video and image datasets can be "
                "used. For groups, try select_group_slices(NAME).clone()."
            )
        _require_unused(work_dir, by=dataset.name)
        images = dataset if dataset.media_type == "image" else _companion(dataset)
        if _store(images).get("work_dir") is None:
            default = Path(
                fo.config.default_dataset_dir, "mwd", f"{dataset.slug}-{str(dataset_id(images))[-6:]}"
            )
            work = WorkFolder(_absolute(work_dir or default))
            work.create()
            _store(images).set("work_dir", str(work.path))
        for member in (images, dataset):
            member.info[FORMAT_KEY] = FORMAT_VERSION
            member.save()
        if images is dataset:
            return cls(None, Table(images))
        _store(images).set("partner", str(dataset_id(dataset)))
        _store(dataset).set("partner", str(dataset_id(images)))
        return cls(Table(dataset), Table(images))

    @property
    def name(self) -> str:
        return (self.videos or self.images).dataset.name

    @property
    def tables(self) -> list[Table]:
        return [table for table in (self.videos, self.images) if table]

    @cached_property
    def store(self) -> ExecutionStore:
        """Kept with the images, which outlast the videos, and not in `info`, which users replace."""
        return _store(self.images.dataset)

    @cached_property
    def work(self) -> WorkFolder:
        self.recorded_work.require(self.name)
        return self.recorded_work

    @property
    def recorded_work(self) -> WorkFolder:
        """It may not be there."""
        return WorkFolder(Path(self.store.get("work_dir")))

    def point_at(self, work: WorkFolder) -> None:
        """After the work folder has moved. Its place is stored last, so that an interrupted call can be repeated."""
        _require_unused(work.path, by=self.name)
        if not work.exists:
            work.create()
        old, new = f"{self.recorded_work.path}{os.sep}", f"{work.path}{os.sep}"
        for table in self.tables:
            samples = table.find({}, "filepath", F.SHOWN, F.THUMBNAIL)
            table.update(
                {s["_id"]: {k: v for k, v in moved(s, old, new).items() if v != s[k]} for s in samples}
            )
        for key in self.store.list_keys():
            if key.startswith(("output:", "model:")):
                self.store.set(key, moved(self.store.get(key), old, new))
        self.store.set("work_dir", str(work.path))

    @property
    def target(self) -> str | None:
        """What the verdicts are about, such as "minke whale"."""
        return self.store.get("target")

    def state_target(self, target: str | None) -> None:
        if target and self.target and target.casefold().split() != self.target.casefold().split():
            raise MwdError(
                f"The survey {self.name} is about {self.target!r}, and its verdicts would not hold for {target!r}. "
                "Give the new footage a survey of its own, with --name. `mwd amend` corrects a target's spelling."
            )
        if target and not self.target:
            self.store.set("target", target)

    def output(self, field: str = F.DEFAULT_FIELD) -> Output | None:
        stored = self.store.get(f"output:{field}")
        return Output.model_validate(stored) if stored else None

    def require_output(self, field: str = F.DEFAULT_FIELD) -> Output:
        output = self.output(field)
        if output is None:
            where = "" if field == F.DEFAULT_FIELD else f" into the field {field}"
            raise MwdError(f"{self.name} has not been scored{where} yet. Score it first.")
        return output

    def outputs(self) -> dict[str, Output]:
        fields = (key.removeprefix("output:") for key in self.store.list_keys() if key.startswith("output:"))
        return {field: self.require_output(field) for field in sorted(fields)}

    @property
    def lacks_outputs(self) -> list[str]:
        """The prefixes of scores that came with a clone or a merge, and that the survey has no record of."""
        names = {name for table in self.tables for name in table.dataset.get_field_schema()}
        prefixes = (name.removesuffix("_run") for name in sorted(names) if name.endswith("_run"))
        return [one for one in prefixes if f"{one}_prob" in names and not self.store.has(f"output:{one}")]

    def remembered_outputs(self, field: str) -> dict[str, Output]:
        """Every model that has scored into the field, as it was last used, by its id."""
        keys = [key for key in self.store.list_keys() if key.startswith(f"model:{field}:")]
        outputs = [*(Output.model_validate(self.store.get(key)) for key in keys), self.output(field)]
        return {output.model_id: output for output in outputs if output}

    def remember_output(self, field: str, output: Output) -> None:
        self.store.set(f"model:{field}:{output.model_id}", output.model_dump(mode="json"))

    def set_output(self, field: str, output: Output) -> None:
        if (earlier := self.output(field)) and earlier.model_id != output.model_id:
            self.remember_output(field, earlier)
        self.store.set(f"output:{field}", output.model_dump(mode="json"))


def _absolute(folder: Folder) -> Path:
    return Path(folder).expanduser().resolve()


def _our_datasets() -> Any:
    """A cursor over their ids and names, which loads none of them."""
    return fo.core.odm.get_db_conn().datasets.find({f"info.{FORMAT_KEY}": {"$exists": True}}, ["name"])


def _require_unused(work_dir: Folder | None, *, by: str) -> None:
    """Two surveys in one work folder would replace each other's models."""
    if work_dir is None:
        return
    folder = str(_absolute(work_dir))
    for other in _our_datasets():
        if (
            other["name"] not in (by, by + IMAGES_SUFFIX)
            and _store_of(other["_id"]).get("work_dir") == folder
        ):
            owner = other["name"].removesuffix(IMAGES_SUFFIX)
            raise MwdError(f"{folder} is the work folder of {owner}. Each survey needs its own.")


def _store(dataset: fo.Dataset) -> Any:
    return _store_of(dataset_id(dataset))


def _store_of(owner: ObjectId) -> Any:
    return ExecutionStore("mwd", ExecutionStoreService(dataset_id=owner))


def _partner(dataset: fo.Dataset) -> Table | None:
    """As a table, since an empty dataset would test as false."""
    partner_id = _store(dataset).get("partner")
    record = partner_id and fo.core.odm.get_db_conn().datasets.find_one(
        {"_id": ObjectId(partner_id)}, ["name"]
    )
    if not record:
        return None
    partner = fo.load_dataset(record["name"])
    if dataset_id(partner) != record["_id"]:
        partner.reload()  # this process still held an earlier dataset of that name
    return Table(partner)


def _companion(videos: fo.Dataset) -> fo.Dataset:
    name = videos.name + IMAGES_SUFFIX
    if not fo.dataset_exists(name):
        return _create(name, "image")
    images = fo.load_dataset(name)
    _require_known_format(images)
    partner = _partner(images)
    ours = FORMAT_KEY in images.info or images.has_field(F.ORIGIN)
    if (
        not ours
        or images.media_type != "image"
        or (partner and dataset_id(partner.dataset) != dataset_id(videos))
    ):
        raise MwdError(
            f"{videos.name} needs the name {name} for its images, but another dataset has it. Rename one."
        )
    return images


def _create(name: str, media_type: str) -> fo.Dataset:
    try:
        to_slug(name)
        dataset = fo.Dataset(name, persistent=True)
    except ValueError as error:
        raise MwdError(
            f"FiftyOne cannot name a dataset {name!r}. It needs an English letter or digit, and must differ "
            f"from other names in more than case and punctuation. ({error})"
        ) from None
    dataset.media_type = media_type
    dataset.info[FORMAT_KEY] = FORMAT_VERSION
    dataset.save()
    return dataset


def _require_known_format(dataset: fo.Dataset) -> None:
    version = dataset.info.get(FORMAT_KEY, FORMAT_VERSION)
    if version > FORMAT_VERSION:
        raise MwdError(f"{dataset.name} has survey format {version}. Upgrade fiftyone-mwd to open it.")
