"""Comparing the ways to align vectors with categories, on one split."""
