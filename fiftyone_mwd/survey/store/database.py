"""Finding a mongod for FiftyOne's embedded database."""

import os
import re
import shutil
import subprocess
from contextlib import suppress
from functools import cache
from pathlib import Path

import fiftyone as fo
import fiftyone.constants
from filelock import FileLock

from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.files import cache_folder
from fiftyone_mwd.progress import OnProgress, Progress, silent

Series = tuple[int, int]
"""A MongoDB version without its patch number. Another series may upgrade a data folder for good."""

_EXECUTABLE = "mongod.exe" if os.name == "nt" else "mongod"
_OLDEST_SERIES = (6, 0)
_LOG_HEAD_BYTES = 2**18


def prepare_database(report: OnProgress = silent) -> None:
    """Makes sure that FiftyOne has started the right database, unless it has been given one."""
    if fo.config.database_uri:
        return
    if "FIFTYONE_PRIVATE_DATABASE_PORT" not in os.environ:
        _provide_mongod(report)
    _require_own_folder(fo.config.database_dir)


@cache
def _require_own_folder(wanted: str) -> None:
    """FiftyOne joins any embedded database that is running, whatever folder it was told to use."""
    options = fo.core.odm.get_db_conn().client.admin.command("getCmdLineOpts")
    running = Path(options["parsed"]["storage"]["dbPath"])
    if running.is_absolute() and running.resolve() != Path(wanted).expanduser().resolve():
        raise MwdError(
            f"Another FiftyOne is running with the database in {running}, and your data would go there, not to "
            f"{wanted}. Stop it first, or start a mongod of your own and set FIFTYONE_DATABASE_URI."
        )


def _provide_mongod(report: OnProgress) -> None:
    mongod = find_mongod(Path(fo.config.database_dir), report)
    if mongod == _fiftyones_place():
        return
    with suppress(OSError):  # the link lets FiftyOne's own commands and plain scripts find it too
        if _fiftyones_place().resolve() != mongod.resolve():
            _fiftyones_place().parent.mkdir(exist_ok=True)
            _fiftyones_place().unlink(missing_ok=True)
            _fiftyones_place().symlink_to(mongod)
    fiftyone.constants.FIFTYONE_DB_BIN_DIR = str(mongod.parent)


def find_mongod(data_folder: Path, report: OnProgress = silent) -> Path:
    """FiftyOne's own, else one on PATH, else conda-forge's; of the series that wrote `data_folder`."""
    own = _fiftyones_place()
    if own.is_file() and not own.is_symlink():
        return own
    needed = _series_that_wrote(data_folder)
    installed = sorted(cache_folder().glob(f"mongodb*/**/bin/{_EXECUTABLE}"))
    for candidate in filter(None, [shutil.which("mongod"), *installed]):
        series = _series_of(Path(candidate))
        if series and (series == needed if needed else series >= _OLDEST_SERIES):
            return Path(candidate)
    return _install(needed, report)


@cache
def _fiftyones_place() -> Path:
    return Path(fiftyone.constants.FIFTYONE_DB_BIN_DIR, _EXECUTABLE)


def _series_of(mongod: Path) -> Series | None:
    with suppress(OSError):
        banner = subprocess.run([mongod, "--version"], capture_output=True, text=True).stdout
        if version := re.search(r"db version v(\d+)\.(\d+)", banner):
            return int(version[1]), int(version[2])
    return None


def _series_that_wrote(data_folder: Path) -> Series | None:
    if not (data_folder / "WiredTiger").exists():
        return None
    for log in sorted(data_folder.glob("log/mongo.log*"), key=os.path.getmtime, reverse=True):
        with log.open("rb") as lines:
            head = lines.read(_LOG_HEAD_BYTES)
        version = re.search(rb'"buildInfo":\{"version":"(\d+)\.(\d+)', head)
        if version and b"Waiting for connections" in head:
            return int(version[1]), int(version[2])
    raise MwdError(
        f"Cannot tell which MongoDB wrote {data_folder}, and another version could damage it. Start the right "
        "mongod on it and set FIFTYONE_DATABASE_URI, or set FIFTYONE_DATABASE_DIR to a new folder."
    )


def _install(series: Series | None, report: OnProgress) -> Path:
    version = f"{series[0]}.{series[1]}" if series else None
    advice = (
        f"Install MongoDB {version or '6 or later'} so that mongod is on PATH, or install micromamba, mamba or "
        "conda and repeat this, or set FIFTYONE_DATABASE_URI to a running server."
    )
    installer = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
    if installer is None:
        raise MwdError(f"FiftyOne needs a database, and no suitable mongod was found. {advice}")
    prefix = cache_folder() / (f"mongodb-{version}" if version else "mongodb")
    prefix.parent.mkdir(parents=True, exist_ok=True)
    report(Progress("Installing MongoDB from conda-forge (once)"))
    with FileLock(prefix.parent / "database.lock"):
        if not (mongod := next(prefix.glob(f"**/bin/{_EXECUTABLE}"), None)) or not _series_of(mongod):
            shutil.rmtree(prefix, ignore_errors=True)  # what an interrupted attempt left
            package = f"mongodb={version}" if version else "mongodb>=6"
            options = ["--yes", "--prefix", str(prefix), "--override-channels", "--channel", "conda-forge"]
            done = subprocess.run([installer, "create", *options, package], capture_output=True, text=True)
            mongod = next(prefix.glob(f"**/bin/{_EXECUTABLE}"), None)
            if done.returncode or mongod is None:
                raise MwdError(
                    f"{Path(installer).name} could not install MongoDB: {done.stderr.strip()[-300:]}\n{advice}"
                )
    return mongod
