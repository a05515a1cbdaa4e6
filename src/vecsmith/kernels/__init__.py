"""Compiled loops. They see only arrays and check no bounds: callers validate first."""
