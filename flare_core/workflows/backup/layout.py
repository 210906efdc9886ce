"""The backup file: an uncompressed ZIP, so that it cannot unpack to more than its own size.

It holds `backup.json`, the rows of each table as JSON under `tables/` with their large values under `blobs/`, and the
project's folder under `files/`. It holds no SQLite file, so no foreign schema, trigger or view is ever run.
"""

from dataclasses import dataclass

from pydantic import TypeAdapter

KIND, VERSION, SUFFIX = "FLARE backup", 1, ".flarebackup"
MANIFEST_NAME, FILES = "backup.json", "files/"
STORE_FILES = ("project.", "name.")
"""How the names begin that a project's folder has at its top from the start."""
MOST_BYTES_IN_MEMORY = 2 * 10**9  # of a member that has to be read whole
PATIENT_DATA = (
    "A backup holds patient data: hospital numbers, dates, notes, pictures, and any scans that were uploaded or "
    "fetched. It is not encrypted. Keep it as you keep patient records, and do not send it to a partner."
)


@dataclass(frozen=True, kw_only=True)
class Manifest:
    """What a backup is of.

    Attributes:
        folder: Where the project lay. Its records name the uploads by paths that begin so.
        files: How many members there are under `files/`.
    """

    format: str = KIND
    version: int = VERSION
    release: str
    made_at: str
    name: str
    folder: str
    files: int


MANIFEST = TypeAdapter(Manifest)
