"""The counts and pictures that only the reports show."""
