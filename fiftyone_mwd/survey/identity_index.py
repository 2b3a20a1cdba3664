"""Datasets of format 1 name these classes by this path, and FiftyOne loads them before we can migrate anything."""

from fiftyone_mwd.survey.individuals.similarity_index import MatcherSimilarityConfig, MatcherSimilarityIndex

__all__ = ["MatcherSimilarityConfig", "MatcherSimilarityIndex"]
