"""Text in: from files and iterables to arrays of word numbers."""
