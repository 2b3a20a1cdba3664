"""The columns of the package's three tables. Readers expect all of them, in this order."""

COLUMNS = {
    "deployments": (
        *("deploymentID", "locationID", "locationName", "latitude", "longitude", "coordinateUncertainty"),
        *("deploymentStart", "deploymentEnd", "setupBy", "cameraID", "cameraModel", "cameraDelay"),
        *("cameraHeight", "cameraDepth", "cameraTilt", "cameraHeading", "detectionDistance"),
        *("timestampIssues", "baitUse", "featureType", "habitat", "deploymentGroups", "deploymentTags"),
        "deploymentComments",
    ),
    "media": (
        *("mediaID", "deploymentID", "captureMethod", "timestamp", "filePath", "filePublic", "fileName"),
        *("fileMediatype", "exifData", "favorite", "mediaComments"),
    ),
    "observations": (
        *("observationID", "deploymentID", "mediaID", "eventID", "eventStart", "eventEnd"),
        *("observationLevel", "observationType", "cameraSetupType", "scientificName", "count", "lifeStage"),
        *("sex", "behavior", "individualID", "individualPositionRadius", "individualPositionAngle"),
        *("individualSpeed", "bboxX", "bboxY", "bboxWidth", "bboxHeight", "classificationMethod"),
        *("classifiedBy", "classificationTimestamp", "classificationProbability", "observationTags"),
        "observationComments",
    ),
}
Row = dict[str, object]


def tags(**values: object) -> str:
    """As the format writes several values in one cell."""
    return " | ".join(f"{key}:{str(value).replace('|', '/')}" for key, value in values.items() if value)
