"""Naming individuals, and matching new pictures against them."""
