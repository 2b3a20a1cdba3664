"""One file for each outside format, written from plain records."""
