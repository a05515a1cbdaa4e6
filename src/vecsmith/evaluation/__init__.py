"""Scores of models on public test sets."""
