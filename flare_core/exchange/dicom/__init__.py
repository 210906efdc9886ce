"""A case's results as DICOM: its masks as a Segmentation, and its figures as a Structured Report."""
