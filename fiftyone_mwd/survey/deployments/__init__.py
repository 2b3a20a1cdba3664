"""Listing, importing and editing a survey's deployments."""
