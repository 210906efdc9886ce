"""How FLARE signs the DICOM objects that it makes, and knows them again."""

from contextlib import suppress
from typing import Any
from uuid import UUID, uuid5

from pydicom.filereader import read_partial

from flare_core import __version__
from flare_core.ct.dicom.parsing import blaming, is_dicom, quiet, tag_of, text
from flare_core.ct.files import open_file
from flare_core.ct.inventory import FileRef
from flare_core.errors import InputError

MAKER = "FLARE"
SCHEME = "99FLARE"  # DICOM's prefix for a private coding scheme
EQUIPMENT: dict[str, Any] = {
    "manufacturer": MAKER,
    "manufacturer_model_name": MAKER,
    "software_versions": __version__,
    "device_serial_number": "0",
}
SEG_DESCRIPTION = "FLARE lungs and opacity (research only)"
REPORT_DESCRIPTION = "FLARE report (research only)"
RESEARCH_ONLY = "Automatic result, for research only. Not a medical device."
NAMESPACE = UUID("6f0c3f0e-5b7a-4a57-9d3c-8c2f41b7e0a9")


def uid_of(*parts: object) -> str:
    """Return the same UID for the same parts, under the root for UUIDs."""
    return f"2.25.{uuid5(NAMESPACE, ascii(parts)).int}"


def is_result(file: FileRef) -> bool:
    """Tell FLARE's own output. When it comes back in an export, it must not pass for a reader's masks."""
    with suppress(InputError), quiet(), blaming(file), open_file(file) as stream:
        if is_dicom(stream):
            start = read_partial(stream, lambda tag, vr, length: tag > tag_of("Manufacturer"), force=True)
            return text(start, "Manufacturer") == MAKER
    return False
