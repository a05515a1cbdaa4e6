"""Vectors in and out."""
