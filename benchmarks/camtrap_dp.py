"""Validates Camtrap DP exports of synthetic surveys against the published schemas, with frictionless and no network."""

import argparse
import io
import json
import shutil
import sys
import tempfile
from importlib.resources import files
from pathlib import Path

import frictionless
import requests
from fiftyone import ViewField as F

import fiftyone_mwd as mwd
from fiftyone_mwd.exports.camtrap_dp.metadata import STANDARD
from tests.support import footage
from tests.support.baited import SPECIES, video, write_shoals
from tests.support.database import scratch_fiftyone
from tests.support.models import write_tiny_model
from tests.support.species import write_species_model
from tests.support.two_chapters import write_card, write_picture

ODD_PATHS = ("NA/a..b.jpg", "=1+1/~é.jpg", '~/-x, "y".jpg', "鮫 | reef/two\nlines.png")
ODD_SPECIES = "disc (Discus sp.), =ray | skate, NA"
ONE_PLACE = "folder,site,latitude,longitude,date\n*,=Lizard,-14.6612,145.4587,2024-06-30\n"


class LocalCopies(requests.adapters.BaseAdapter):
    """Answers for the published addresses from files, so that the package is validated exactly as it was written."""

    def __init__(self, paths):
        super().__init__()
        self.paths, self.asked = paths, set()

    def send(self, request, **_):
        self.asked.add(request.url)
        response = requests.Response()
        response.status_code, response.raw = 200, _Body(self.paths[request.url].read_bytes())
        return response

    def close(self):
        pass


class _Body(io.BytesIO):
    decode_content = True


def published(clone, data_package):
    return {f"{STANDARD}/{path.name}": path for path in clone.glob("*.json")} | {
        "https://specs.frictionlessdata.io/schemas/data-package.json": data_package,
        "http://json.schemastore.org/geojson.json": files("frictionless") / "assets/profiles/geojson.json",
    }


def validate(folder, paths):
    """The errors, and whether every published schema had a part in that."""
    session, copies = requests.Session(), LocalCopies(paths)
    for scheme in ("http://", "https://"):
        session.mount(scheme, copies)
    with frictionless.system.use_context(http_session=session):
        report = frictionless.validate(folder / "datapackage.json")
    return report.flatten(["message"]), copies.asked == set(paths)


def surveys(scratch):
    """Each kind, with its survey and the export's options."""
    model, card = write_species_model(scratch / "model"), write_card(scratch / "card")
    sheet, plain = {"deployments": scratch / "sites.csv"}, {"deployments": scratch / "one place.csv"}
    plain["deployments"].write_text(ONE_PLACE)
    videos = mwd.sort(card, name="videos", model=model, species=SPECIES).scored.videos
    yield "chapters and a still, by the model alone", videos, sheet
    mwd.mark(
        video(videos, "GX020001.MP4"), "present", species="disc", count=4, seconds=[0.5], by="A reviewer"
    )
    mwd.mark(video(videos, "deep.mp4"), "empty")
    project = {"contributors": "A lab <lab@example.org>", "license": "CC0-1.0", "sampling_design": "targeted"}
    yield "the same, reviewed and with metadata", videos, sheet | project
    yield (
        "confirmed only, with rounded positions",
        videos,
        sheet | {"confirmed_only": True, "position_decimals": 1},
    )
    yield "one empty video", video(videos, "deep.mp4"), sheet

    for seed, name in enumerate(ODD_PATHS):
        write_picture(scratch / "stills" / name, seed, disc=seed % 3, square=seed % 2)
    stills = mwd.sort(scratch / "stills", name="stills", model=model, species=ODD_SPECIES).scored.images
    mwd.mark(stills.limit(1), "present", species=["=ray | skate", "NA"], by="=Reviewer")
    yield "stills with odd names and no clock", stills, plain

    write_shoals(scratch / "one" / "dive" / "disc.mts", [{"disc": 2}, {}])
    footage.cut(footage.write_video(scratch / "one" / "dive" / "broken.mp4", 20))
    write_picture(scratch / "one" / "disc.jpg", 0, disc=2)
    one = mwd.sort(
        scratch / "one", name="one animal", model=write_tiny_model(scratch / "tiny"), target="disc"
    ).scored
    photo = one.images.match(F("mwd_source_name") == "disc.jpg")
    mwd.mark(photo, "present", count=2)
    mwd.name_individual(photo, "Notch")
    yield "one animal, an individual and an unreadable file", one.videos, plain | {"species": "Discus aureus"}


def spoilt_copies(package, scratch):
    """Faults that only the profile, its references or a table's schema can show."""
    faults = {
        "no project": lambda descriptor: descriptor.pop("project"),
        "no contributor": lambda descriptor: descriptor["contributors"].clear(),
        "no GeoJSON": lambda descriptor: descriptor["spatial"].update(type="Place"),
        "swapped tables": lambda descriptor: descriptor["resources"][1].update(path="deployments.csv"),
    }
    for name, spoil in faults.items():
        path = shutil.copytree(package, scratch / name) / "datapackage.json"
        spoil(descriptor := json.loads(path.read_text()))
        path.write_text(json.dumps(descriptor))
        yield name, path.parent


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path, help="of tdwg/camtrap-dp, at the tag 1.0.2")
    parser.add_argument(
        "data_package", type=Path, help="public/profiles/1.0/datapackage.json in frictionlessdata/datapackage"
    )
    given = parser.parse_args()
    paths, passed = published(given.clone, given.data_package), []
    print(f"frictionless {frictionless.__version__}")
    with scratch_fiftyone(), tempfile.TemporaryDirectory() as scratch:
        for kind, samples, options in surveys(Path(scratch)):
            result = mwd.export(samples, "camtrap-dp", Path(scratch, "packages", kind), **options)
            errors, used_all = validate(result.path, paths)
            passed.append(used_all and not errors)
            print(f"  {kind}: {result.count} observations, {'valid' if passed[-1] else errors}", flush=True)
        for fault, folder in spoilt_copies(result.path, Path(scratch)):
            passed.append(bool(validate(folder, paths)[0]))
            print(f"  a copy with {fault}: {'refused' if passed[-1] else 'wrongly accepted'}")
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()
