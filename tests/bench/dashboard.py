"""The dashboard in Chromium. The browser script measures, and this prints."""

import json
import subprocess
from pathlib import Path

from bench.plan import Plan
from bench.table import heading, note, row


def run(_: Plan) -> None:
    root = Path(__file__).parents[2] / "gateway" / "dashboard"
    if not (root / "node_modules").exists():
        subprocess.run(["npm", "ci", "--no-audit", "--no-fund"], cwd=root, check=True, stdout=subprocess.DEVNULL)
    figures = json.loads(subprocess.check_output(["npm", "run", "--silent", "benchmark"], cwd=root))
    (few, small), (many, large) = figures["usable_ms"].items()
    heading("The dashboard", f"{int(many):,} Scopes", f"{few} Scopes")
    row("From navigation to a usable overview", large / 1000, small / 1000, at_most=3)
    refresh = ", ".join(f"{name.replace('_', ' ')} {value}" for name, value in figures["unchanged_refresh"].items())
    note(f"A keystroke in the search takes {figures['search_keystroke_ms']} ms. A refresh with no news: {refresh}.")
