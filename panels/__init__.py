"""Panels. Each must also be named in fiftyone.yml."""

REGISTERED = ()
