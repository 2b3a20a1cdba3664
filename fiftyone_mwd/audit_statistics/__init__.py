"""The statistics of an audit: how to draw its frames, and what its answers show."""
