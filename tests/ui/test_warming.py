import re
import subprocess
import sys

from flare_core.ui import warming

WARM = """
import gc, sys
from flare_core.ui.warming import await_warming, start_warming

start_warming()
await_warming()
assert gc.isenabled() and gc.get_freeze_count()
assert {"flare_core.ui.compare_plan", "plotly.graph_objs._scatter"} <= set(sys.modules)
assert not {"torch", "sklearn"} & set(sys.modules)
"""


def test_warming_loads_the_pages_and_no_learning_library():
    subprocess.run([sys.executable, "-c", WARM], check=True)


def test_streamlit_still_has_the_scripts_that_are_preloaded():
    assert re.findall(r'"(\w+)\.[\w-]+\.js"', warming._preloader()) == list(warming.LATE_SCRIPTS)
