"""Checking a Camtrap DP package offline, by the rules that our own values could break.

benchmarks/camtrap_dp.py checks it against the published schemas.
"""

import json

import frictionless

from tests.support.commands import read_csv

_NEEDED = {"required": True}
_TIME = {"type": "datetime", "format": "%Y-%m-%dT%H:%M:%S%z", "constraints": _NEEDED}
_RULES = {
    **dict.fromkeys(("deploymentStart", "deploymentEnd", "timestamp", "eventStart", "eventEnd"), _TIME),
    **{name: {"type": "boolean"} for name in ("timestampIssues", "baitUse", "filePublic")},
    "deploymentID": {"constraints": _NEEDED},
    "latitude": {"type": "number", "constraints": _NEEDED | {"minimum": -90, "maximum": 90}},
    "longitude": {"type": "number", "constraints": _NEEDED},
    "filePath": {"constraints": _NEEDED | {"pattern": r"(?![./~]|.*\.\.).+"}},
    "fileMediatype": {"constraints": _NEEDED | {"pattern": "(image|video)/.+"}},
    "count": {"type": "integer", "constraints": {"minimum": 1}},
    "classificationProbability": {"type": "number", "constraints": {"minimum": 0, "maximum": 1}},
    "observationLevel": {"constraints": _NEEDED | {"enum": ["media", "event"]}},
    "observationType": {"constraints": _NEEDED | {"enum": ["animal", "blank", "unclassified"]}},
}
_KEYS = {"deployments": "deploymentID", "media": "mediaID", "observations": "observationID"}


def read_valid_package(folder):
    """Its descriptor, and the rows of each table."""
    package = json.loads((folder / "datapackage.json").read_text())
    tables = {one["name"]: read_csv(folder / one["path"]) for one in package["resources"]}
    local = {key: value for key, value in package.items() if key != "profile"}
    local["resources"] = [one | {"schema": _schema(one["name"], tables)} for one in package["resources"]]
    report = frictionless.Package(local, basepath=str(folder)).validate()
    assert report.valid, report.flatten(["type", "message"])
    return package, tables


def _schema(name, tables):
    columns = list(tables[name][0])
    return {
        "fields": [{"name": column, "type": "string"} | _RULES.get(column, {}) for column in columns],
        "missingValues": ["", "NA", "NaN", "nan"],
        "primaryKey": _KEYS[name],
        "foreignKeys": [
            {"fields": key, "reference": {"resource": other, "fields": key}}
            for other, key in _KEYS.items()
            if other != name and key in columns
        ],
    }
