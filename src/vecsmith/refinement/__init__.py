"""Moving vectors toward what a lexicon or labelled text says they mean."""
