"""Labelled texts, and classifying texts by their distance to categories."""
