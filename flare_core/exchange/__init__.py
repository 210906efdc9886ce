"""What leaves or reaches the hospital: site packages, reports, DICOM results and the PACS."""
