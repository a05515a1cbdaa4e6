"""The `vecsmith` command: one file a verb, which parses, calls the library and prints."""
