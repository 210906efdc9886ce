"""Loading what the pages need while nobody waits for it: in the server as the browser starts, and the reverse."""

import gc
import json
import threading
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path

import streamlit as st

PAGE_MODULES = ("adding", "site_checks", "label_table", "label_progress", "case_dialog", "adapt_job", "compare_plan")
"""Of `ui`. Between them they import nearly all that the six pages do."""
LATE_SCRIPTS = ("PlotlyChart", "DataFrame")
"""Streamlit fetches these on first use, and the first chart would wait a second for them."""
PRELOADER = """<script>{
const waiting = setInterval(() => {
    if (document.querySelector("[data-test-script-state=running], [data-testid=stSkeleton]")) return;
    clearInterval(waiting);
    for (const file of FILES) import(new URL(file, document.querySelector("script[type=module]").src));
}, 200);
}</script>"""

_loading = threading.Lock()


def start_warming() -> None:
    """Load the pages' modules in the background."""
    _loading.acquire()
    threading.Thread(target=_load, daemon=True).start()


def await_warming() -> None:
    """Wait until they are loaded: two threads that import one library may each see half of it."""
    with _loading:
        pass


def warm_browser() -> None:
    """Have the browser load the charts' and tables' code once it has nothing else to do."""
    st.html(_preloader(), unsafe_allow_javascript=True)


def _load() -> None:
    gc.disable()
    try:
        with suppress(Exception):  # The page that needs the broken part will say what is wrong.
            for module in PAGE_MODULES:
                import_module(f"flare_core.ui.{module}")
            import_module("flare_core.audit.figures.training").loss_figure({"": [0]}).to_json()  # Plotly loads on use.
    finally:
        gc.freeze()  # Streamlit collects after every rerun. Going through the modules' objects took 0.13 s each time.
        gc.enable()
        _loading.release()


@cache
def _preloader() -> str:
    folder = Path(st.__file__).parent / "static" / "static" / "js"
    files = [file.name for name in LATE_SCRIPTS for file in folder.glob(f"{name}.*.js")]
    return PRELOADER.replace("FILES", json.dumps(files))
