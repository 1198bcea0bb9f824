"""The dashboard in Chromium. The browser script measures, and this prints."""

import json
import subprocess
from pathlib import Path

from bench.plan import Plan
from bench.table import heading, row


def run(plan: Plan) -> None:
    root = Path(__file__).parents[2] / "gateway" / "dashboard"
    if not (root / "node_modules").exists():
        subprocess.run(["npm", "ci", "--no-audit", "--no-fund"], cwd=root, check=True, stdout=subprocess.DEVNULL)
    scopes, still_open, events = plan.size(100_000), plan.size(200), plan.size(500_000)
    command = ["npm", "run", "--silent", "benchmark", "--", str(scopes), str(still_open), str(events)]
    figures = json.loads(subprocess.check_output(command, cwd=root))
    heading(f"The dashboard, with {still_open} open Scopes and {events:,} events", f"{scopes:,} Scopes", "10 Scopes")
    for view, times in figures["views"].items():
        usable, refresh = times["usable_ms"], times["idle_refresh_ms"]
        row(f"From navigation to a usable {view}", usable["large"] / 1000, usable["small"] / 1000)
        row(f"A refresh of the {view} with no news", refresh["large"] / 1000, refresh["small"] / 1000)
