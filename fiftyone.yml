name: "@fiftyone-mwd/mwd"
