"""Sites of synthetic scans that are searched and imported for real, but whose measurements are made up."""

import io

from PIL import Image

from flare_core.features.catalogue import FEATURE_SET
from flare_core.progress import silent
from flare_core.workflows.scans.intake import Intake
from flare_core.workflows.scans.jobs import measure_site, search_site
from flare_core.workflows.scans.orders import place_orders
from flare_core.workflows.scans.preview import Preview
from flare_core.workflows.scans.store import Measurement

SITE = "North"


def uploads_of(folder):
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return [(path.relative_to(folder).as_posix(), io.BytesIO(path.read_bytes())) for path in files]


def search(project, path="", uploads=()):
    """Find the scans, and store a measurement of each, so that importing them has nothing to compute."""
    intake = Intake.begin(project, SITE, str(path), uploads)
    search_site(project, {"site": SITE}, silent)
    Image.new("L", (8, 8)).save(picture := io.BytesIO(), "JPEG")
    for number, order in enumerate(place_orders(intake.inventory())[0]):
        if not intake.store.has(order.key):
            features = {"volume_lesion_percent": 10.0 * number, "volume_lung_ml": 4000.0 + number}
            found = Measurement(features, {"feature_set": FEATURE_SET, "ct_grade": "CT-1"}, picture.getvalue())
            intake.store.put(order.key, found, Preview(f"picture of {order.case_id}".encode(), ""))
    return intake


def add(project, path="", uploads=()):
    intake = search(project, path, uploads)
    measure_site(project, {"site": SITE}, silent)
    return intake


def case_of(intake, hospital_id):
    return next(row["case_id"] for row in intake.record().scans if row["hospital_id"] == hospital_id)
