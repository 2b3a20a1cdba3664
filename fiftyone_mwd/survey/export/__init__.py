"""A survey or a view of it, read into the plain records that each export format is written from."""
