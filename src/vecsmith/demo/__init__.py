"""The whole job in one command, on WordNet alone."""
