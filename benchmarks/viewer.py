"""Time the viewer on the Label page, in Chromium without a GPU: first slice, frames a second, next case.

python -m benchmarks.viewer [FOLDER_OR_ZIP] [--repeats 3]

With no path it makes two synthetic DICOM series of 512 x 512 x 300. Each repeat has a new server and a new browser.
"""

import argparse
import os
import shutil
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import SimpleITK as sitk
from playwright.sync_api import Page, sync_playwright

from flare_core.ct.phantoms.anatomy import FIELD_MM, chest_phantom
from flare_core.ct.phantoms.dicom import ct_slices
from flare_core.ct.scan import AIR_HU, Acquisition
from flare_core.progress import silent
from flare_core.workflows.scans.intake import Intake
from flare_core.workflows.scans.jobs import measure_site, search_site
from flare_core.workspace import Workspace
from tests.browser.conftest import BROWSERS, OFFLINE, Tab, serving

SIZE = (512, 512, 300)
READING_MS = 5000
HELPERS = """
const viewer = () => [...document.querySelectorAll('[data-testid=stBidiComponentIsolated]')]
    .map(host => host.shadowRoot?.querySelector('.viewer')).find(Boolean);
const text = selector => viewer().querySelector(selector).textContent;
const frame = () => new Promise(requestAnimationFrame);
const press = key => document.body.dispatchEvent(new KeyboardEvent('keydown', {key, bubbles: true}));
const until = async test => { while (!test()) await frame(); await frame(); return performance.now() / 1000; };
const shows = () => ['preview', 'ready'].includes(viewer()?.dataset.state);
const whole = () => viewer().dataset.state === 'ready';
"""
FIRST = """
const start = performance.now() / 1000;
document.querySelector('[data-testid=stSidebarNav] a[href$=label]').click();
const [placed, first, all] = [await until(viewer), await until(shows), await until(whole)];
return {
    'First slice, from the click on Label (s)': first - start,
    'First slice, from the viewer being placed (s)': first - placed,
    'Every slice, from the first (s)': all - first,
};
"""
SWEEP = """
const rates = {};
for (const plane of ['axial', 'coronal', 'sagittal']) {
    press('Home');
    await frame();
    const [count, start] = [Number(text('.place').split('/')[1]), performance.now()];
    for (let slice = 1; slice < count; slice++) { press('ArrowDown'); await frame(); }
    if (!text('.place').endsWith(` ${count} / ${count}`)) throw Error('Slices were left out.');
    rates[`Frames a second, ${plane}`] = (count - 1) * 1000 / (performance.now() - start);
    press('v');
}
press('w');
const start = performance.now();
for (const key of 'tl'.repeat(50)) { press(key); await frame(); }
return {...rates, 'Frames a second, changing the window': 1e5 / (performance.now() - start)};
"""
WATCH_NEXT = """
const name = text('.name');
const pressed = new Promise(done => addEventListener('keydown', done, {once: true, capture: true}));
window.next = pressed.then(async key => {
    const shown = await until(() => text('.name') !== name && whole());
    return {'Next case, every slice, from the key (s)': shown - key.timeStamp / 1000};
});
"""


def write_synthetic(folder: Path, size: tuple[int, int, int] = SIZE, count: int = 2) -> None:
    for seed in range(count):
        coarse = chest_phantom(seed, involvement=0.4, spacing_mm=(2, 2, 2)).image
        spacing_mm = np.divide(FIELD_MM[::-1], size).tolist()
        fine = sitk.Resample(
            coarse,
            size,
            sitk.Transform(),
            sitk.sitkLinear,
            coarse.GetOrigin(),
            spacing_mm,
            coarse.GetDirection(),
            AIR_HU,
        )
        name = f"SYNTHETIC-{seed}"
        (folder / name).mkdir(parents=True)
        for one in ct_slices(fine, Acquisition(scanner="Phantom"), patient_id=name, accession=name, identity=name):
            one.save_as(folder / name / f"{one.InstanceNumber}.dcm", enforce_file_format=True)


def read_cases(page: Page, count: int) -> Iterator[tuple[str, dict[str, float]]]:
    """Open the first case and, if there is one, the next. Yield figures with the name of their case."""

    def run(script: str) -> tuple[str, dict[str, float]]:
        figures = page.evaluate(f"async () => {{ {HELPERS} {script} }}")
        return page.locator(".viewer .name").inner_text(), figures

    yield run(FIRST)
    page.wait_for_timeout(READING_MS)
    yield run(SWEEP)
    if count > 1:
        run(WATCH_NEXT)
        page.keyboard.press("s")
        yield run("return window.next;")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("path", type=Path, nargs="?")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--wait", type=float, default=0, help="seconds before the click; workers start meanwhile")
    options = parser.parse_args()
    figures: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    with TemporaryDirectory() as scratch, sync_playwright() as playwright:
        folder = Path(scratch)
        os.environ["FLARE_HOME"] = str(folder / "home")
        if not options.path:
            write_synthetic(folder / "scans")
        project, site = Workspace().create("Viewer"), {"site": "Mine"}
        intake = Intake.begin(project, "Mine", str(options.path or folder / "scans"))
        search_site(project, site, silent)
        measure_site(project, site, silent)
        project.set_my_site("Mine")
        chromium = next(filter(None, map(shutil.which, BROWSERS)))
        for repeat in range(options.repeats):
            home = shutil.copytree(folder / "home", folder / str(repeat) / "home")
            with (
                serving(home.parent) as server,
                playwright.chromium.launch(executable_path=chromium, args=OFFLINE) as browser,
            ):
                tab = Tab(browser.new_page(viewport={"width": 1366, "height": 768}), server)
                tab.open("cases")
                tab.page.wait_for_timeout(1000 * options.wait)
                for case, found in read_cases(tab.page, len(intake.record().scans)):
                    for name, value in found.items():
                        figures[case][name].append(value)
    for case, own in figures.items():
        print(f"{case}: median (range) of {options.repeats}")
        for name, values in own.items():
            print(f"  {name:48} {median(values):6.2f} ({min(values):.2f}-{max(values):.2f})")


if __name__ == "__main__":
    main()
