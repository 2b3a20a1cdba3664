"""A synthetic card whose discs cross from one chapter into the next, with its deployments sheet."""

from PIL import Image

from tests.support.baited import write_shoals
from tests.support.species import shoal

VIDEOS = {
    "reef/GX010001.MP4": [{}, {"disc": 1}, {"disc": 1}],
    "reef/GX020001.MP4": [{"disc": 3}, {}, {}, {}, {"square": 1}, {}],
    "mud/deep.mp4": [{}, {}],
}
SHEET = """folder,site,latitude,longitude,time_zone,date,depth,bait,status
*,Ningaloo,-22.7221,113.5447,Australia/Perth,2024-07-01,12.5,pilchards,no take
mud,Gulf,-21.8003,114.549,,,3,none,Fished
"""


def write_card(folder):
    """The sheet lies beside it, as sites.csv."""
    for number, (name, seconds) in enumerate(VIDEOS.items()):
        write_shoals(
            folder / name, seconds, seed=100 * number, tags={"creation_time": "2024-07-01T09:00:00Z"}
        )
    write_picture(folder / "photos" / "both.jpg", 7, disc=2, square=1)
    (folder.parent / "sites.csv").write_text(SHEET)
    return folder


def write_picture(path, seed, **counts):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(shoal(seed, **counts)[0]).save(path, quality=95)
