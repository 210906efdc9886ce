"""The viewer on the Label page. What is on screen is read from screenshots, and compared with the DICOM files."""

import io
import re
import shutil

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect
from scipy import ndimage

from flare_core.workspace import Workspace
from tests.workflows.marked_scans import (
    BLOCK,
    BLOCK_HU,
    SHAPE,
    SPACING_MM,
    STORED_AS,
    add_scans,
    marked_phantom,
    write_series,
)

HU_OF = {position: BLOCK_HU + 30 * index for index, position in enumerate(STORED_AS)}
CENTRE_MM = [
    ((span.start + span.stop) / 2 - size / 2) * mm for span, size, mm in zip(BLOCK, SHAPE, SPACING_MM, strict=True)
]
UP, BACK, LEFT = CENTRE_MM
TALL, DEEP, WIDE = ((span.stop - span.start) * mm for span, mm in zip(BLOCK, SPACING_MM, strict=True))
HEIGHT, DEPTH, WIDTH = np.multiply(SHAPE, SPACING_MM)
HANGING = {  # markers at the left, right, top and bottom; then across and down: the scan, the block, and its offset
    "Axial": ("RLAP", (WIDTH, DEPTH), (WIDE, DEEP), (LEFT, BACK)),
    "Coronal": ("RLHF", (WIDTH, HEIGHT), (WIDE, TALL), (LEFT, -UP)),
    "Sagittal": ("APHF", (DEPTH, HEIGHT), (DEEP, TALL), (BACK, -UP)),
}


@pytest.fixture(scope="module")
def measured(tmp_path_factory):
    """A project's folder, and in it a series in each orientation."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FLARE_HOME", str(tmp_path_factory.mktemp("viewer")))
        project = Workspace().create("Scans")
        files = project.scan_folder("North") / "files"
        for position, hu in HU_OF.items():
            write_series(files / position, position, marked_phantom(hu))
        add_scans(project, files)
        project.set_my_site("North")
    return project.scans_folder.parent


@pytest.fixture
def project(app, measured):
    shutil.copytree(measured, app.server.home / "projects" / measured.name)
    return Workspace().open("Scans")


class Screen:
    def __init__(self, app):
        self.page, self.root = app.page, app.page.locator(".viewer")
        self.picture = self.root.locator(".picture")

    def says(self, part, text):
        expect(self.root.locator(part)).to_have_text(text)

    def reaches(self, state):
        expect(self.root).to_have_attribute("data-state", state)

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
        self.page.evaluate("new Promise(requestAnimationFrame)")

    def pixels(self):
        return np.asarray(Image.open(io.BytesIO(self.picture.screenshot())).convert("RGB")).astype(int)

    @property
    def patient(self):
        return self.root.locator(".name").inner_text().split()[0]

    def skip(self):
        before = self.patient
        self.press("s")
        expect(self.root.locator(".name")).not_to_contain_text(before)


@pytest.fixture
def screen(app, project):
    app.open("label")
    screen = Screen(app)
    screen.reaches("ready")
    return screen


def largest_patch(mask):
    """Return the centre and the size, across and down, of the largest solid patch."""
    patches, _ = ndimage.label(ndimage.binary_opening(mask, np.ones((5, 5))))
    down, across = ndimage.find_objects(patches)[np.bincount(patches.ravel())[1:].argmax()]
    edges = np.array([[across.start, down.start], [across.stop, down.stop]])
    return edges.mean(axis=0), edges[1] - edges[0]


def block_on(pixels, hu):
    return largest_patch((np.abs(pixels - 255 * (hu + 1350) / 1500) <= 2).all(axis=-1))


def test_left_and_right_proportions_and_masks_from_dicom_file_to_screen(screen):
    seen = []
    for _ in HU_OF:
        if seen:
            screen.skip()
        screen.reaches("ready")
        position = screen.patient
        seen.append(position)
        screen.press("w")
        for plane, (markers, scan_mm, block_mm, offset_mm) in HANGING.items():
            screen.says(".place", re.compile(plane))
            for side, marker in zip(("left", "right", "top", "bottom"), markers, strict=True):
                screen.says(f".side.{side}", marker)
            screen.press(*["ArrowDown" if plane != "Axial" else "ArrowUp"] * 2)  # from the block's face to its inside
            tinted = screen.pixels()
            screen.press("o")
            plain = screen.pixels()
            stage = np.array(plain.shape[1::-1])
            px_per_mm = (stage / scan_mm).min()
            expected_centre, expected_size = (
                stage / 2 + np.multiply(offset_mm, px_per_mm),
                np.multiply(block_mm, px_per_mm),
            )

            centre, size = block_on(plain, HU_OF[position])
            np.testing.assert_allclose(centre, expected_centre, atol=1.5)
            np.testing.assert_allclose(size / px_per_mm, block_mm, atol=max(SPACING_MM) + 1)  # Edges are interpolated.
            tint_centre, tint_size = largest_patch(tinted[..., 0] - tinted[..., 2] > 25)  # yellow, not grey
            np.testing.assert_allclose(tint_centre, expected_centre, atol=1.5 * px_per_mm)
            np.testing.assert_allclose(tint_size, expected_size, atol=2.5 * px_per_mm)

            screen.picture.hover(position=dict(zip("xy", map(float, centre), strict=True)))
            screen.says(".hu", f"{HU_OF[position]} HU")
            screen.page.mouse.move(0, 0)
            screen.press("o", "v", "w")
    assert sorted(seen) == sorted(STORED_AS)


def test_keys_and_mouse_need_no_server_and_a_rerun_moves_nothing(app, screen):
    mouse, hu = app.page.mouse, HU_OF[screen.patient]
    app.page.route("**/viewer/**", lambda route: route.abort())
    screen.press("Home", "ArrowUp", "PageDown", "ArrowDown")
    screen.says(".place", "Axial 12 / 62")
    screen.picture.hover()
    mouse.wheel(0, 100)
    screen.says(".place", "Axial 13 / 62")
    bar = screen.root.locator(".bar")
    bar.click(position={"x": 40, "y": bar.bounding_box()["height"] * 23.5 / 62})
    screen.says(".place", f"Axial {62 - BLOCK[0].start} / 62")

    screen.press("ArrowUp", "ArrowUp", "o")
    centre, size = block_on(screen.pixels(), hu)
    screen.press("Shift+ArrowLeft")
    np.testing.assert_allclose(block_on(screen.pixels(), hu)[0], centre - (40, 0), atol=1)
    screen.press("f", "+", "+")
    np.testing.assert_allclose(block_on(screen.pixels(), hu)[1], size * 1.25**2, atol=3)

    screen.press("t")
    screen.says(".window", "W 400 L 40")
    box = screen.picture.bounding_box()
    mouse.move(box["x"] + 100, box["y"] + 100)
    mouse.down()
    mouse.move(box["x"] + 150, box["y"] + 80)
    mouse.up()
    mouse.move(0, 0)
    screen.says(".window", "W 450 L 20")

    before, note = screen.pixels(), app.page.get_by_label("Note", exact=True)
    note.press_sequentially("low volume +f")
    note.press("Home")
    note.press("Enter")
    app.settle()
    expect(note).to_have_value("low volume +f")
    np.testing.assert_array_equal(screen.pixels(), before)


def test_the_next_case_is_preloaded_and_a_late_one_never_shows_the_last_ones_pixels(app, project):
    screen, volumes, held = Screen(app), [], []
    app.page.on("response", lambda response: response.url.endswith("/volume") and volumes.append(response))
    app.open("label")
    if len(volumes) < 2:
        app.page.wait_for_event("response", lambda _: len(volumes) == 2)
    app.page.route("**/viewer/scans/**", lambda route: held.append(route))
    screen.skip()
    screen.reaches("ready")
    app.settle()
    screen.skip()
    screen.reaches("empty")
    assert not screen.picture.evaluate(
        "c => c.getContext('2d').getImageData(0, 0, c.width, c.height).data.some(Boolean)"
    )
    assert held


def test_moved_files_are_explained_and_addresses_are_private(app, project):
    screen, files = Screen(app), project.scan_folder("North") / "files"
    away = files.rename(files.with_name("away"))
    app.open("label")
    screen.says(".fault span", re.compile("Only this slice can be shown. The scan's files have moved"))
    away.rename(files)
    with app.page.expect_response("**/volume") as asked:
        screen.root.get_by_role("button", name="Try again").click()
    screen.reaches("ready")

    url, get = asked.value.url, app.page.request.get
    assert re.fullmatch(f"{app.server.url}/viewer/scans/[0-9a-f]{{64}}/volume", url)
    assert asked.value.headers["cache-control"] == "no-store"
    assert get(url, headers={"Host": "elsewhere.example"}).status == 403
    assert get(url, headers={"Origin": "http://elsewhere.example"}).status == 403
    assert get(url.replace("scans/", "scans/0")).status == 404
    project.remove_site("North", discard_history=True)
    assert [get(url).status, get(url.replace("volume", "preview")).status] == [410, 410]
    assert not any(patient in app.server.log.read_text() for patient in STORED_AS)
