"""Run OceanBase's single-node engine for tests: `python tests/oceanbase.py FOLDER`.

It keeps its data in FOLDER, listens on a Unix socket only (user `root`, no password), and prints
that socket's path once it is ready. It runs until it is killed or its standard input closes.
"""

import argparse
import importlib
import os
import signal
import sys
from pathlib import Path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="keep it short: a socket's path has 107 bytes")
    folder = parser.parse_args().folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)

    # The engine reports home unless this is set before it loads.
    os.environ["TELEMETRY_ENABLED"] = "false"
    seekdb = importlib.import_module("pylibseekdb")
    engine = seekdb.open(str(folder))
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    try:
        print(folder / "run" / "sql.sock", flush=True)
        sys.stdin.buffer.read()
    finally:
        engine.close()


if __name__ == "__main__":
    main()
