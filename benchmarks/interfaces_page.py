"""How long the pages take in Chromium without a GPU: `python -m benchmarks.interfaces_page [--full] [PROJECT...]`.

The projects are synthetic, and each gets a new server, with its workers, and a new browser. A time runs from the
click or key until the script has ended and what was asked for is painted. "First" is the first time after the start,
and "later" the median of the repeats. A goal is met if both meet it. The first visit to Audit finds no pictures yet.
The simulated user reads the first page for 2 s, and waits 0.7 s before each further click or key.
"""

import argparse
import os
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

from playwright.sync_api import Locator, Page, sync_playwright

from benchmarks import large_projects, viewer
from benchmarks.interfaces import FLARE, Goal, compile_as_installed, header, row
from flare_core.progress import silent
from flare_core.workflows.demo import open_phantom_demo
from flare_core.workflows.scans.jobs import run_step
from flare_core.workspace import Project
from tests.browser.conftest import BROWSERS, OFFLINE, Tab, serving

START, CLICK, KEY, ADAPT = Goal(5, 2.5), Goal(0.7, 0.2), Goal(0.5, 0.15), Goal(10, 3)
TITLES = {"paper": "5,358 x 237", "phantoms": "CT phantoms", "table": "50,000 x 237"}
REPEATS, KEYS = 3, 7  # Eight of the phantoms have no label.
READING_MS, THINKING_MS, PATIENCE_MS = 2_000, 700, 120_000
FLARE_APP = (*FLARE, "app", "--no-browser", "--port", "{port}")
PLOT, GRID = ".js-plotly-plot .main-svg", "[data-testid=stDataFrame] canvas"
PAGES = {
    "Label": ".ranges",
    "Adapt": "[data-testid=stPopover]",
    "Results": GRID,
    "Audit": "[data-testid=stButtonGroup]",
    "Compare": "[data-testid=stExpander]",
    "Cases": "[data-testid=stSelectbox]",
}
"""What each page must show before it counts as there."""
IDLE = """
const app = () => document.querySelector('[data-testid=stApp]');
const idle = () => app()?.dataset.testScriptState === 'notRunning'
    && !document.querySelector('[data-stale=true], [data-testid=stSkeleton], [data-testid=stAppSkeleton]');
const said = selector => document.querySelector(selector)?.textContent;
"""
WATCH = """
const before = said(changes);
let ran = false;
const watcher = new MutationObserver(() => { ran = true; });
window.timed = new Promise(done => {
    for (const kind of ['pointerdown', 'keydown']) addEventListener(kind, done, {once: true, capture: true});
}).then(async input => {
    watcher.observe(app(), {attributeFilter: ['data-test-script-state']});
    const changed = () => !changes || ![before, undefined].includes(said(changes));
    let end = await until(() => ran && idle() && said(wanted) !== undefined && changed());
    watcher.disconnect();
    for (let last = end, now; last < end + 0.1; last = now) {  // A chart may be drawn later, in a long frame.
        await frame();
        if ((now = performance.now() / 1000) > last + 0.05) end = now;
    }
    return end - input.timeStamp / 1000;
});
"""


def script(body: str, arguments: str = "") -> str:
    return f"async ({arguments}) => {{ {viewer.HELPERS} {IDLE} {body} }}"


def timed(page: Page, action: Callable[[], object], wanted: str, changes: str | None = None) -> float:
    """Return the seconds until something matches `wanted`, and the text at `changes` is another."""
    page.wait_for_timeout(THINKING_MS)
    page.evaluate(script(WATCH, "[wanted, changes]"), [wanted, changes])
    action()
    return page.wait_for_function("window.timed").json_value()


def button(page: Page, name: str) -> Locator:
    return page.get_by_role("button").filter(has=page.get_by_text(name, exact=True), visible=True)


def go_to(page: Page, title: str, wanted: str | None = None) -> float:
    link = page.get_by_test_id("stSidebarNav").get_by_text(title, exact=True)
    return timed(page, link.click, f"[data-testid=stMain] {wanted or PAGES[title]}", "h1")


def await_jobs(page: Page, project: Project) -> None:
    while any(job and job.active for job in map(project.jobs.latest, ("adapt", "audit"))):
        page.wait_for_timeout(100)


def report(title: str, what: str, goal: Goal | None, seconds: list[float]) -> None:
    first, later = seconds[0], median(seconds[1:]) if seconds[1:] else None
    must, aim, met = goal.cells(max(first, later or 0)) if goal else ("", "", "")
    row(title, what, must, aim, first, later or "", met)


def use_table(tab: Tab, project: Project, say: Callable[[str, Goal, list[float]], None]) -> None:
    """Visit every page, click about, label, and adapt."""
    page, visits = tab.page, {title: [] for title in PAGES}
    for _ in range(1 + REPEATS):
        for title, seconds in visits.items():
            seconds.append(go_to(page, title))
        await_jobs(page, project)  # The first visit to Audit has its pictures drawn.
    for title, seconds in visits.items():
        say(f"Go to {title}", CLICK, seconds)

    def repeat(what: str, once: Callable[[int], float], goal: Goal = CLICK, times: int = 1 + REPEATS) -> None:
        say(what, goal, [once(turn) for turn in range(times)])

    def pick(*names: str) -> Callable[[int], float]:
        return lambda turn: timed(page, tab.main.get_by_text(names[turn % len(names)], exact=True).first.click, PLOT)

    def operating_point(turn: int) -> float:
        page.get_by_role("combobox", name="Operating point").click()
        return timed(page, page.get_by_role("option").nth(1 + turn % 2).click, GRID)

    def open_case(_: int) -> float:
        page.keyboard.press("Escape")
        return timed(page, tab.main.get_by_text("start at the top").click, f"[role=dialog] {PLOT}")

    def adapt(_: int) -> float:
        await_jobs(page, project)
        last = project.runs.latest().id
        page.wait_for_timeout(THINKING_MS)
        start = perf_counter()
        button(page, "Adapt").click()
        page.get_by_test_id("stProgress").wait_for()
        page.wait_for_function(script("await until(() => idle() && !said('[data-testid=stProgress]')); return 1"))
        assert project.runs.latest().id > last
        return perf_counter() - start

    go_to(page, "Audit")
    repeat("Audit: another map", pick("UMAP", "t-SNE"))
    repeat("Audit: other colours", pick("Class", "Site"))
    go_to(page, "Results")
    repeat("Results: another operating point", operating_point)
    repeat("Results: open a case", open_case)
    repeat("Results: the next case", lambda _: timed(page, button(page, "Next").click, f"[role=dialog] {PLOT}"))
    page.keyboard.press("Escape")
    go_to(page, "Label")

    def label(turn: int) -> float:
        return timed(page, partial(page.keyboard.press, str(1 + turn % 2)), PAGES["Label"], ".st-key-present_case")

    repeat("Label key to the next case, while the model learns", label, KEY, KEYS)
    go_to(page, "Adapt")
    repeat("Adapt pressed to held-out scores", adapt, ADAPT, REPEATS)


def use_scans(tab: Tab, project: Project, say: Callable[[str, Goal, list[float]], None]) -> None:
    """Label scans."""
    page, seconds = tab.page, []
    page.wait_for_timeout(THINKING_MS)
    say("Go to Label, to the first slice", CLICK, [next(iter(page.evaluate(script(viewer.FIRST)).values()))])
    for turn in range(KEYS):
        page.wait_for_timeout(THINKING_MS)
        page.evaluate(script(viewer.WATCH_NEXT))
        page.keyboard.press(str(1 + turn % 2))
        seconds.extend(page.wait_for_function("window.next").json_value().values())
    say("Label key to the next scan's every slice, while the model learns", KEY, seconds)


def build(name: str) -> Project:
    if name != "phantoms":
        return large_projects.build(name)
    project = open_phantom_demo()
    job = project.jobs.latest("scans")
    project.jobs.cancel(job.id)
    run_step(project, job.arguments, silent)
    return project


def time_project(name: str, folder: Path) -> None:
    def say(what: str, goal: Goal, seconds: list[float]) -> None:
        report(TITLES[name], what, None if name == "table" and goal in (CLICK, ADAPT) else goal, seconds)

    os.environ["FLARE_HOME"] = str(folder / "home")
    project, chromium = build(name), next(filter(None, map(shutil.which, BROWSERS)))
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium, args=OFFLINE) as browser:
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        page.set_default_timeout(PATIENCE_MS)
        start = perf_counter()
        with serving(folder, FLARE_APP) as server:
            page.goto(server.url, wait_until="commit")
            first_page = f"await until(() => idle() && said('[data-testid=stMain] {PAGES['Cases']}')); return 1"
            page.wait_for_function(script(first_page))
            say("`flare app` to a usable first page", START, [perf_counter() - start])
            page.wait_for_timeout(READING_MS - THINKING_MS)
            (use_scans if name == "phantoms" else use_table)(Tab(page, server), project, say)
            await_jobs(page, project)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("projects", nargs="*", metavar="PROJECT", help=", ".join(TITLES))
    parser.add_argument("--full", action="store_true", help="also the table of 50,000 cases")
    options = parser.parse_args()
    compile_as_installed()
    header("Project", "What", "Must (s)", "Aim (s)", "First (s)", "Later (s)", "Meets")
    for name in options.projects or list(TITLES)[: None if options.full else -1]:
        with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            time_project(name, Path(scratch))


if __name__ == "__main__":
    main()
