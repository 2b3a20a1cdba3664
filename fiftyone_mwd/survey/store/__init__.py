"""The two datasets as typed records and named queries. No other package uses MongoDB or FiftyOne's private API."""
