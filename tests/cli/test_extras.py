"""What needs no extra runs with none, and the rest names the line that installs one."""

import subprocess
import sys

from tndpq.errors import missing_extra

WITH_NO_EXTRA = """
import pkgutil, sys
absent = "pandas pyarrow polars sklearn jinja2 matplotlib pygraphviz highspy pygls psycopg httpx2"
sys.modules.update(dict.fromkeys(absent.split()))
import tndpq.cli
for module in pkgutil.iter_modules(tndpq.cli.__path__, "tndpq.cli."):
    __import__(module.name)
sys.exit(tndpq.cli.run(["demo"]))
"""


def test_every_command_loads_and_the_demo_runs_with_no_extra():
    ran = subprocess.run([sys.executable, "-c", WITH_NO_EXTRA], capture_output=True, text=True)
    assert ran.returncode == 0 and "rows used" in ran.stdout, ran.stderr


def test_an_extra_can_be_installed_with_no_checkout():
    assert 'pip install "pygls>=' in str(missing_extra("editor", "this"))
