"""The `camtrap-dp` format: a Camera Trap Data Package."""
