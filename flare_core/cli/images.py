"""What the commands do differently for slice images."""

from collections.abc import Mapping
from pathlib import Path

from flare_core.cli import report
from flare_core.cohort import Cohort
from flare_core.errors import InputError, listing
from flare_core.files import write_file
from flare_core.methods.model import Model
from flare_core.slices.weights import DEFAULT_ENCODER
from flare_core.tables import to_csv
from flare_core.tables.details import UNREADABLE, Detail
from flare_core.workflows.images.reading import read_images
from flare_core.workflows.images.store import png


def read_sites(places: list[Path], positive: str | None, groups: Mapping[str, str], encoder: str | None) -> Cohort:
    """Read each folder or ZIP as the site of its name."""
    sites = {place.resolve().name if place.is_dir() else place.stem: place for place in places}
    if len(sites) < len(places):
        raise InputError(f"Each site is called after its folder or ZIP, so rename one of {listing(places)}.")
    with report.progress_bar() as progress:
        return read_images(
            sites, positive=positive, groups=groups, encoder=encoder or DEFAULT_ENCODER, progress=progress
        )


def finish(model: Model, cohort: Cohort, site: str | None, patients_out: Path | None, heat_folder: Path | None) -> None:
    """Write the patients' results and the heat maps, if wanted. Then fail if a file could not be read."""
    if patients_out:
        write_file(patients_out, to_csv(model.predict_patients(cohort, site=site)))
    if heat_folder:
        from flare_core.workflows.images.heat import heat_maps

        for case_id, picture in heat_maps(model, cohort, site=site):
            file = heat_folder / f"{case_id}.heat.png"
            try:
                file.parent.mkdir(parents=True, exist_ok=True)
            except OSError as error:
                raise InputError(f"{file.parent} cannot be made: {error.strerror}.") from None
            write_file(file, png(picture))
    if len(refused := cohort.case_ids[cohort.detail(Detail.FLAGS) == UNREADABLE]):
        raise InputError(f"These files could not be read, as noted above: {listing(refused)}. The others were used.")
