"""Kills processes under racing writers, then checks the history. As a program, it is the long run."""

import argparse
import shutil
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice
from pathlib import Path

from faults.history import read_store, violations
from faults.racers import Race, Racer
from support import Engine, Process, Server, Split, create_scope, oceanbase_urls, wait_until

WRITERS = 8
SCOPES = 3

Victim = Process | Engine
Result = tuple[Counter[str], list[str]]


def on_sqlite(folder: Path, kills: int, operations: int) -> Result:
    with Server(folder) as server:
        return _race([server], [server], [server], kills, operations)


def on_oceanbase(folder: Path, kills: int, operations: int) -> Result:
    with Engine() as engine, Split(folder, oceanbase_urls(engine.socket), replicas=2) as split:
        continuity, gateways = split["continuity"], split["gateway"]
        victims: list[Victim] = [continuity[0], gateways[0], continuity[1], gateways[1], engine]
        return _race(gateways, victims, [engine, *split], kills, operations)


def _race(
    gateways: Sequence[Process], victims: Sequence[Victim], everything: Sequence[Victim], kills: int, operations: int
) -> Result:
    with gateways[0].client() as api:
        race = Race([create_scope(api, "Contested") for _ in range(SCOPES)])
    with ThreadPoolExecutor(WRITERS) as pool:
        writers = [pool.submit(Racer(race, gateways).run) for _ in range(WRITERS)]

        def make_progress() -> None:
            goal = race.tally["operations"] + -(-operations // (kills + 1))
            wait_until(lambda: race.tally["operations"] >= goal or any(w.done() for w in writers), "writes", 180)
            for writer in writers:
                if writer.done():
                    writer.result()

        try:
            for victim in islice(cycle(victims), kills):
                make_progress()
                victim.kill()
                race.count("database kills" if isinstance(victim, Engine) else "process kills")
                victim.start()
            make_progress()
        finally:
            race.over.set()
    for writer in writers:
        writer.result()

    # So that what is checked comes from the disk, and from no cache.
    for part in everything:
        part.kill()
    for part in everything:
        part.start()
    with gateways[0].client() as api:
        stored = read_store(api, list(race.heads))
    race.tally.update(entry.log for entry in stored)
    return race.tally, violations(race.history, stored)


def main() -> None:
    deployments = {"oceanbase": on_oceanbase, "sqlite": on_sqlite}
    parser = argparse.ArgumentParser(prog="tests/faults/soak")
    parser.add_argument("--only", choices=deployments)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--operations", type=int, default=100_000, help="at least this many")
    args = parser.parse_args()
    for name in [args.only] if args.only else deployments:
        began = time.monotonic()
        folder = Path(tempfile.mkdtemp(prefix="soak-"))
        print(f"{name}: logs are in {folder}, which is kept if the run fails", file=sys.stderr)
        tally, found = deployments[name](folder, args.kills, args.operations)
        counts = ", ".join(f"{count:,} {what}" for what, count in sorted(tally.items()))
        print(f"{name}: {len(found)} violations in {time.monotonic() - began:.0f} s; {counts}", flush=True)
        if found:
            sys.exit("\n".join(found[:50]))
        shutil.rmtree(folder)


if __name__ == "__main__":
    main()
