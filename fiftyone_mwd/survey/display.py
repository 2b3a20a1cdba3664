"""Setting the App up for a survey, without undoing what a user has chosen."""

import fiftyone as fo
from fiftyone.core.odm.dataset import ActiveFields

from fiftyone_mwd.media.drawing import HEAT_COLOUR
from fiftyone_mwd.survey import fields as F
from fiftyone_mwd.survey.survey import Survey
from fiftyone_mwd.survey.views import save_views

_WORTH_FILTERING = (F.STATUS, F.ERROR, F.ORIGIN, F.SOURCE_NAME, F.CAPTURED_AT)
_HIDDEN = (F.LOCATION, F.REGIONS)
_SECOND_MODEL_COLOUR = (255, 200, 0)
_TEXT_COLOURS = {F.SOURCE_NAME: "#6f8191", F.ERROR: "#e0524d"}


def configure_app(survey: Survey) -> None:
    for table in survey.tables:
        dataset, config = table.dataset, table.dataset.app_config
        if F.SHOWN not in config.media_fields:
            tile = F.THUMBNAIL if table is survey.videos else F.SHOWN
            config.media_fields = list(dict.fromkeys([*config.media_fields, F.SHOWN, tile]))
            if config.grid_media_field == "filepath":
                config.grid_media_field = tile
            if config.modal_media_field == "filepath":
                config.modal_media_field = F.SHOWN
            config.media_fallback = True
            dataset.save()
        _name_the_tiles(dataset)
    for field in survey.outputs():
        save_views(survey, F.OutputFields(field))


def _name_the_tiles(dataset: fo.Dataset) -> None:
    """Once, and in colours that the black text of the light theme can be read on too."""
    scheme, active = dataset.app_config.color_scheme, dataset.app_config.active_fields
    coloured = {entry["path"] for entry in scheme.fields or ()} if scheme else set()
    if not (scheme and active) or F.SOURCE_NAME in coloured:
        return
    colours = [
        {"path": path, "fieldColor": colour} for path, colour in _TEXT_COLOURS.items() if path not in coloured
    ]
    scheme.fields = [*(scheme.fields or []), *colours]
    if not active.exclude:
        active.paths = list(dict.fromkeys([F.SOURCE_NAME, *active.paths]))
    dataset.save()


def declare_output(survey: Survey, fields: F.OutputFields) -> None:
    """Adds a model's fields, and shows those that are new."""
    colour = HEAT_COLOUR if fields.prefix == F.DEFAULT_FIELD else _SECOND_MODEL_COLOUR
    images = survey.images.dataset
    images.reload()
    if fields.heatmap in F.declare(images, fields.image_schema()):
        images.create_index(fields.prob)
        images.create_index([(name, 1) for name in (F.ORIGIN, F.STATUS, fields.run, fields.prob)])
        _show(images, [F.SOURCE_NAME, fields.prob, fields.outcome, F.VERDICT], fields.heatmap, colour)
    if survey.videos:
        videos = survey.videos.dataset
        videos.reload()
        F.declare(videos, fields.video_schema())
        if fields.heatmap in F.declare(videos, fields.frame_schema(), frames=True):
            survey.videos.index_frame_tags(fields.heatmap)
            F.declare_sighting_attributes(videos, fields)
            _show(videos, [F.SOURCE_NAME, fields.prob, fields.sightings], f"frames.{fields.heatmap}", colour)


def _show(dataset: fo.Dataset, paths: list[str], heatmap: str, colour: tuple[int, int, int]) -> None:
    config = dataset.app_config
    active = config.active_fields or fo.DatasetAppConfig.default_active_fields(dataset)
    shown = [*paths, heatmap, F.ERROR]
    if active.exclude:
        hidden = set(active.paths)
        shown += [
            name for name, field in _labels(dataset).items() if name not in hidden and name not in _HIDDEN
        ]
    else:
        shown += [path for path in active.paths if path not in _HIDDEN]
    config.active_fields = ActiveFields(paths=list(dict.fromkeys(shown)), exclude=False)
    scheme = config.color_scheme or fo.ColorScheme(color_by="field", opacity=0.55)
    hex_colour = "#{:02x}{:02x}{:02x}".format(*colour)
    scheme.fields = [*(scheme.fields or []), {"path": heatmap, "fieldColor": hex_colour}]
    stops = [{"value": value, "color": "rgb({}, {}, {})".format(*colour)} for value in (0, 1)]
    scheme.colorscales = [*(scheme.colorscales or []), {"path": heatmap, "list": stops}]
    config.color_scheme = scheme
    config.sidebar_groups = config.sidebar_groups or _sidebar(dataset, [*paths, heatmap])
    dataset.save()


def _sidebar(dataset: fo.Dataset, shown: list[str]) -> list[fo.SidebarGroupDocument]:
    """What curators filter by comes first, and our bookkeeping is folded away."""
    first = [path for path in dict.fromkeys([*shown, *_WORTH_FILTERING]) if dataset.has_field(path)]
    groups = fo.DatasetAppConfig.default_sidebar_groups(dataset)
    rest = [path for group in groups for path in group.paths if "mwd_" in path and path not in first]
    for group in groups:
        group.paths = [path for path in group.paths if path not in first and path not in rest]
        group.expanded = False if group.name == "metadata" else group.expanded
    ours, folded = (
        fo.SidebarGroupDocument(name="survey", paths=first),
        fo.SidebarGroupDocument(name="survey details", paths=rest, expanded=False),
    )
    return [groups[0], ours, *groups[1:], folded]


def _labels(dataset: fo.Dataset) -> dict[str, object]:
    frames = dataset.get_frame_field_schema(embedded_doc_type=fo.Label) or {}
    return dataset.get_field_schema(embedded_doc_type=fo.Label) | {
        f"frames.{name}": f for name, f in frames.items()
    }
