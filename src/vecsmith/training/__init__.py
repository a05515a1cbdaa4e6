"""The trainers, and their settings."""
