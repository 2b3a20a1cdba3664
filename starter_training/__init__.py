"""Makes the files in `fiftyone_mwd/model/shipped`, from the training splits of public data."""
