"""Searching a PACS, fetching studies from it and storing results in it, over DICOMweb."""
