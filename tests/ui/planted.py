"""Invented identifiers, and scans that are full of them."""

import re

import pydicom

NAME, NUMBER, DAY, UID = "Zzyzx", "7391846", "19731129", "1.2.826.0.1.999"
PLANTED = re.compile(rf"{NAME}|{NUMBER}|7\.39184|1973.?11.?29|1\.973e|{re.escape(UID)}".encode(), re.IGNORECASE)
NAMED_TAGS = (
    *("PatientName", "OtherPatientNames", "ReferringPhysicianName", "OperatorsName", "InstitutionName", "StudyID"),
    *("StationName", "StudyDescription", "SeriesDescription", "ProtocolName", "ImageComments", "PatientAddress"),
    *("Manufacturer", "ManufacturerModelName", "ConvolutionKernel"),
)


def planted_scans(source, folder):
    for number, case in enumerate(sorted(source.iterdir())):
        own = folder / f"{NAME} {NUMBER}{number}"
        own.mkdir(parents=True)
        for file in case.rglob("*.dcm"):
            one = pydicom.dcmread(file)
            one.update(dict.fromkeys(NAMED_TAGS, f"{NAME}^Quill"))
            one.update(dict.fromkeys(["PatientID", "AccessionNumber", "DeviceSerialNumber"], f"{NUMBER}{number}"))
            one.update(dict.fromkeys(["PatientBirthDate", "StudyDate", "SeriesDate"], DAY))
            one.StudyInstanceUID = f"{UID}.{number}"
            one.save_as(own / f"{NAME}-{file.name}")
    (folder / f"{NAME} broken.nii").write_bytes(NAME.encode())
