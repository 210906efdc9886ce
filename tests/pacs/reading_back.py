"""FLARE's DICOM objects, read with pydicom alone and judged by other people's tools."""

import subprocess

import numpy as np

from tests.pacs.servers import program


def frames_of(seg):
    """Yield each frame's segment label, its source reference, its position, and its pixels."""
    labels = {segment.SegmentNumber: segment.SegmentLabel for segment in seg.SegmentSequence}
    pixels = seg.pixel_array.reshape(-1, seg.Rows, seg.Columns) > 0
    for groups, marked in zip(seg.PerFrameFunctionalGroupsSequence, pixels, strict=True):
        yield (
            labels[groups.SegmentIdentificationSequence[0].ReferencedSegmentNumber],
            groups.DerivationImageSequence[0].SourceImageSequence[0],
            np.array(groups.PlanePositionSequence[0].ImagePositionPatient, float),
            marked,
        )


def points_of(seg):
    """Return by segment label where its pixels lie in the patient, as (pixels, 3)."""
    shared = seg.SharedFunctionalGroupsSequence[0]
    across, down = np.reshape(shared.PlaneOrientationSequence[0].ImageOrientationPatient, (2, 3)).astype(float)
    row_mm, column_mm = map(float, shared.PixelMeasuresSequence[0].PixelSpacing)
    points = {}
    for label, _, position, marked in frames_of(seg):
        points.setdefault(label, []).append(position + np.argwhere(marked) @ [down * row_mm, across * column_mm])
    return {label: np.concatenate(each) for label, each in points.items()}


def groups_of(report):
    """Return each measurement group by its name, as {concept: value}. Comments are joined."""
    (measurements,) = [item for item in report.ContentSequence if item.ValueType == "CONTAINER"]
    groups = {}
    for group in measurements.ContentSequence:
        said = {"Comment": ""}
        for item in group.ContentSequence:
            name = item.ConceptNameCodeSequence[0].CodeMeaning
            if item.ValueType == "NUM":
                said[name] = float(item.MeasuredValueSequence[0].NumericValue)
            elif item.ValueType == "CODE":
                said[name] = item.ConceptCodeSequence[0].CodeMeaning
            elif item.ValueType == "TEXT":
                said[name] = f"{said.get(name, '')} {item.TextValue}".strip()
            elif item.ValueType == "IMAGE":
                said[name] = item.ReferencedSOPSequence[0]
        groups[said["Tracking Identifier"]] = said
    return groups


def summary_of(report):
    return groups_of(report)["Both lungs"]


def complaints(path):
    """Return dciodvfy's errors, and the errors and warnings of dcmtk."""
    verdict = subprocess.run([program("dciodvfy"), path], capture_output=True, text=True, errors="replace").stderr
    lines = verdict.splitlines()
    (kind,) = {"Segmentation", "ComprehensiveSR"} & set(lines)
    found = [line for line in lines if "Error" in line]
    for tool in ["dcmdump"] if kind == "Segmentation" else ["dcmdump", "dsrdump"]:
        run = subprocess.run([program(tool), path], capture_output=True, text=True, errors="replace")
        found += run.stderr.splitlines() + [f"{tool} failed"] * bool(run.returncode)
    return [line for line in found if "VR checker does not support this Specific Character Set" not in line]
