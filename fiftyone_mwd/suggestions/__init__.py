"""Suggesting species from their names alone: crops, prompts, ranking and grouping."""
