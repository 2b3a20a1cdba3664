"""A survey: a dataset of videos, a dataset of images, their settings and their work folder."""

import os
from collections.abc import Iterator
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

import fiftyone as fo
from pydantic import BaseModel

from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.survey.store import queries as Q
from fiftyone_mwd.survey.store.active_model import ActiveModel
from fiftyone_mwd.survey.store.datasets import require_unused, settings_of
from fiftyone_mwd.survey.store.image_table import ImageTable
from fiftyone_mwd.survey.store.records import File, Video
from fiftyone_mwd.survey.store.scores import DEFAULT_FIELD, ScoreFields
from fiftyone_mwd.survey.store.table import Extra, Selection, Table
from fiftyone_mwd.survey.store.video_table import VideoTable
from fiftyone_mwd.work_folder import WorkFolder, moved

M = TypeVar("M", bound=BaseModel)


def is_the_same_target(one: str, other: str) -> bool:
    return one.casefold().split() == other.casefold().split()


class Survey:
    """A user's own image dataset is its own home for human work, and its table of videos does not exist."""

    def __init__(self, videos: fo.Dataset | None, images: fo.Dataset) -> None:
        self.videos, self.images = VideoTable(videos), ImageTable(images)
        self.tables: list[Table[Any]] = [table for table in (self.videos, self.images) if table.exists]
        self.settings = settings_of(images)
        """Kept with the images, which outlast the videos, and not in `info`, which users replace."""

    @property
    def name(self) -> str:
        return self.tables[0].dataset.name

    def files(self, query: Q.Query, *fields: Extra, within: Selection | None = None) -> Iterator[File]:
        """The videos and then the images, with only these fields."""
        return chain.from_iterable(table.only(*fields).within(within, query) for table in self.tables)

    def read(self, key: str, kind: type[M]) -> M | None:
        stored = self.settings.get(key)
        return kind.model_validate(stored) if stored else None

    def read_all(self, prefix: str, kind: type[M]) -> dict[str, M]:
        """By what follows the prefix in their keys."""
        keys = sorted(key for key in self.settings.list_keys() if key.startswith(prefix))
        return {key.removeprefix(prefix): one for key in keys if (one := self.read(key, kind))}

    def write(self, key: str, value: BaseModel) -> None:
        self.settings.set(key, value.model_dump(mode="json"))

    @cached_property
    def work(self) -> WorkFolder:
        self.recorded_work.require(self.name)
        return self.recorded_work

    @property
    def recorded_work(self) -> WorkFolder:
        """It may not be there."""
        return WorkFolder(Path(self.settings.get("work_dir")))

    def point_at(self, work: WorkFolder) -> None:
        """After the work folder has moved. Its place is stored last, so that an interrupted call can be repeated."""
        require_unused(work.path, by=self.name)
        if not work.exists:
            work.create()
        old, new = f"{self.recorded_work.path}{os.sep}", f"{work.path}{os.sep}"
        for table in self.tables:
            files = list(table.only(File.filepath, File.shown, Video.thumbnail).find())
            for file in files:
                for name, value in moved(file.document, old, new).items():
                    file.put(name, value)
            table.save(files)
        for key in self.settings.list_keys():
            if key.startswith(("output:", "model:")):
                self.settings.set(key, moved(self.settings.get(key), old, new))
        self.settings.set("work_dir", str(work.path))

    @property
    def target(self) -> str | None:
        """What the verdicts are about, such as "minke whale"."""
        return self.settings.get("target")

    def state_target(self, target: str | None) -> None:
        if target and self.target and not is_the_same_target(target, self.target):
            raise MwdError(
                f"The survey {self.name} is about {self.target!r}, and its verdicts would not hold for {target!r}. "
                "Give the new footage a survey of its own, with --name. `mwd amend` corrects a target's spelling."
            )
        if target and not self.target:
            self.settings.set("target", target)

    def model(self, field: str = DEFAULT_FIELD) -> ActiveModel | None:
        return self.read(f"output:{field}", ActiveModel)

    def require_model(self, field: str = DEFAULT_FIELD) -> ActiveModel:
        if (model := self.model(field)) is None:
            where = "" if field == DEFAULT_FIELD else f" into the field {field}"
            raise MwdError(f"{self.name} has not been scored{where} yet. Score it first.")
        return model

    def models(self) -> dict[str, ActiveModel]:
        """By the field that each scores into."""
        return self.read_all("output:", ActiveModel)

    def score_fields(self) -> list[ScoreFields]:
        keys = sorted(self.settings.list_keys())
        return [ScoreFields(key.removeprefix("output:")) for key in keys if key.startswith("output:")]

    def clear_species_heatmaps(self, fields: ScoreFields) -> None:
        if self.images.dataset.has_field(fields.species_heatmap):
            self.images.dataset.clear_sample_field(fields.species_heatmap)
        if self.videos.exists and self.videos.dataset.has_frame_field(fields.species_heatmap):
            self.videos.clear_on_frames(fields.species_heatmap)

    def declared_score_fields(self) -> list[ScoreFields]:
        """Also those that came with a clone or a merge, and that the survey has no record of."""
        names = {name for table in self.tables for name in table.dataset.get_field_schema()}
        prefixes = (name.removesuffix("_run") for name in sorted(names) if name.endswith("_run"))
        return [ScoreFields(prefix) for prefix in prefixes if f"{prefix}_prob" in names]

    def remembered_models(self, field: str) -> dict[str, ActiveModel]:
        """Every model that has scored into the field, as it was last used, by its id."""
        current = self.model(field)
        earlier = self.read_all(f"model:{field}:", ActiveModel)
        return earlier | ({current.model_id: current} if current else {})

    def remember_model(self, field: str, model: ActiveModel) -> None:
        self.write(f"model:{field}:{model.model_id}", model)

    def activate(self, field: str, model: ActiveModel) -> None:
        if (earlier := self.model(field)) and earlier.model_id != model.model_id:
            self.remember_model(field, earlier)
            self.clear_species_heatmaps(ScoreFields(field))
        self.write(f"output:{field}", model)
