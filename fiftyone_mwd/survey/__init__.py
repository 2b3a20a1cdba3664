"""Everything that touches FiftyOne."""
