"""Scoring runs, and the sightings and thresholds that follow from their scores."""
