"""Scans from a PACS into a project, and results back to it or to files."""
