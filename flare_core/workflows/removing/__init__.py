"""Deleting a case with all that came from it."""
