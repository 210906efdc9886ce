import io
import shutil
from pathlib import Path

import pytest
from PIL import Image

from flare_core.errors import Cancelled, InputError
from flare_core.progress import silent
from flare_core.workflows.adapting import adapt_project
from flare_core.workflows.images import intake
from flare_core.workflows.images.heat import heat_of_case
from flare_core.workflows.images.store import SliceStore
from flare_core.workflows.images.viewing import case_pictures
from flare_core.workspace import Workspace


def test_a_project_keeps_its_own_pictures_and_explains_them(slice_folders, tiny_encoder, tmp_path):
    project = Workspace().create("Slices")
    upload = io.BytesIO(Path(shutil.make_archive(tmp_path / "p", "zip", slice_folders["partner"])).read_bytes())
    intake.begin(project, "partner", uploads=[("p.zip", upload)], encoder=tiny_encoder)
    intake.add_slices(project, {"site": "partner", "groups": {}}, silent)
    mine = shutil.copytree(slice_folders["mine"], tmp_path / "mine")
    (mine / "covid").rename(mine / "CT_COVID")
    intake.begin(project, "mine", str(mine))
    intake.add_slices(project, {"site": "mine", "groups": {"CT_COVID": "covid"}}, silent)
    shutil.rmtree(mine)
    assert [site.counts for site in project.sites()] == [{"non-covid": 15, "covid": 15}, {"non-covid": 12, "covid": 12}]
    assert not SliceStore(project, "partner").scratch.exists()

    project.set_my_site("mine")
    project.hide_labels("mine", keep_per_class=3, seed=0)
    adapt_project(project, {"method": "spreading", "seed": 0, "device": "cpu"}, silent)
    run, case = project.runs.latest().id, "CT_COVID/001.png"
    heat_of_case(project, {"run": run, "case": case}, silent)
    pictures = [Image.open(io.BytesIO(content)) for _, content in case_pictures(project, "mine", case, run)]
    assert [(picture.mode, picture.size) for picture in pictures] == [("L", (128, 96)), ("RGB", (512, 512))]


def test_a_cancelled_intake_waits_and_can_be_discarded(slice_folders, tiny_encoder):
    def cancel(update):
        raise Cancelled

    project = Workspace().create("Slices")
    intake.begin(project, "mine", str(slice_folders["mine"]), encoder=tiny_encoder)
    with pytest.raises(Cancelled):
        intake.add_slices(project, {"site": "mine", "groups": {}}, cancel)
    (store,) = SliceStore.all(project)
    assert (project.sites(), len(intake.listing(store, {}).described)) == ([], 30)
    store.discard()
    assert not store.folder.exists()


def test_slices_do_not_join_tables(slice_folders, make_cohort):
    project = Workspace().create("Tables")
    project.add_sites(make_cohort({"a": 9}), origin="a.csv")
    with pytest.raises(InputError, match="Start a new project"):
        intake.begin(project, "mine", str(slice_folders["mine"]))
