"""Aligning a model with a wordnet, or with any other lexicon."""
