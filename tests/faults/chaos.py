"""Kills processes under racing writers and restores a backup, then checks the history.

As a program, it is the long run.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from copy import deepcopy
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path

from faults import history, steps
from faults.racers import Race, Racer, Worker
from support import Client, Engine, Process, Server, Split, binary, create_scope, wait_until
from support.databases import OceanBaseStore

RACERS = 6
WORKERS = ["sender", "receiver", "reviewer"]
SCOPES = 3
TOKEN = "the-operator-of-the-race"

Victim = Process | Engine
Result = tuple[Counter[str], list[str]]


@dataclass
class Arena:
    gateways: Sequence[Process]
    victims: Sequence[Victim]
    # In the order in which they start.
    everything: Sequence[Victim]
    # Makes a backup, and restores it under the running processes when the context ends.
    rolled_back: Callable[[], AbstractContextManager[None]]


def on_sqlite(folder: Path, kills: int, operations: int) -> Result:
    @contextmanager
    def rolled_back() -> Iterator[None]:
        subprocess.run([binary(), "backup", folder / "backup"], env=server.env, check=True, stdout=subprocess.DEVNULL)
        yield
        subprocess.run([binary(), "restore", folder / "backup"], env=server.env, check=True, stdout=subprocess.DEVNULL)

    with Server(folder, token=TOKEN) as server:
        return _race(Arena([server], [server], [server], rolled_back), kills, operations)


def on_oceanbase(folder: Path, kills: int, operations: int) -> Result:
    @contextmanager
    def rolled_back() -> Iterator[None]:
        snapshot = store.snapshot()
        yield
        store.put_back(snapshot)

    with Engine() as engine:
        store = OceanBaseStore(engine.socket)
        with Split(folder, store.urls, replicas=2, token=TOKEN) as split:
            continuity, gateways = split["continuity"], split["gateway"]
            victims: list[Victim] = [continuity[0], gateways[0], continuity[1], gateways[1], engine]
            return _race(Arena(gateways, victims, [engine, *split], rolled_back), kills, operations)


def _admit(api: Client, project: str) -> dict[str, str]:
    """Returns each person's token. The leaver's grant has been revoked."""
    tokens = {}
    grant = {"role": "scope.contributor", "scope_id": project}
    for name in [*WORKERS, "leaver"]:
        tokens[name] = api.post("/v1/access/users/add", {"name": name})["token"]
        api.post("/v1/access/grants/add", {"name": name, **grant})
    api.post("/v1/access/grants/revoke", {"name": "leaver", **grant})
    return tokens


def _heat(race: Race, arena: Arena, tokens: dict[str, str], victims: Sequence[Victim], operations: int) -> None:
    """Runs every writer until each victim has been killed in turn, with that many operations before and after each."""
    runs = [Racer(race, arena.gateways).run for _ in range(RACERS)]
    runs += [Worker(race, arena.gateways, name, tokens[name]).run for name in WORKERS]
    runs.append(Worker(race, arena.gateways, "leaver", tokens["leaver"]).run_without_access)
    race.over.clear()
    with ThreadPoolExecutor(len(runs)) as pool:
        writers = [pool.submit(run) for run in runs]

        def make_progress() -> None:
            goal = race.tally["operations"] + operations
            wait_until(lambda: race.tally["operations"] >= goal or any(w.done() for w in writers), "writes", 180)
            for writer in writers:
                if writer.done():
                    writer.result()

        try:
            for victim in victims:
                make_progress()
                victim.kill()
                race.count("database kills" if isinstance(victim, Engine) else "process kills")
                victim.start()
            make_progress()
        finally:
            race.over.set()
    for writer in writers:
        writer.result()


def _check(race: Race, gateway: Process) -> tuple[list[history.Entry], list[str]]:
    with gateway.client() as api:
        stored = history.read_store(api, list(race.heads))
        journals = {scope_id: steps.read_journal(api, scope_id) for scope_id in race.loop_scope_ids}
    return stored, history.violations(race.history, stored) + steps.violations(race.steps, journals)


def _race(arena: Arena, kills: int, operations: int) -> Result:
    with arena.gateways[0].client() as api:
        project = create_scope(api, "Project")
        loop_scope_ids = [create_scope(api, "Shared", parent_scope_id=project) for _ in range(SCOPES)]
        race = Race([create_scope(api, "Contested") for _ in range(SCOPES)], loop_scope_ids)
        tokens = _admit(api, project)
    between_kills = -(-operations // (kills + 3))

    _heat(race, arena, tokens, [], between_kills)
    kept = deepcopy((race.history, race.steps, race.heads))
    with arena.rolled_back():
        _heat(race, arena, tokens, [], between_kills)
        # This also fills the caches with what the restore is about to take away.
        _, found = _check(race, arena.gateways[0])
    race.history, race.steps, race.heads = kept
    race.count("restores")
    _heat(race, arena, tokens, [], between_kills)
    found += _check(race, arena.gateways[0])[1]

    _heat(race, arena, tokens, list(islice(cycle(arena.victims), kills)), between_kills)
    # So that what is checked comes from the disk, and from no cache.
    for part in arena.everything:
        part.kill()
    for part in arena.everything:
        part.start()
    stored, last = _check(race, arena.gateways[0])
    race.tally.update(entry.log for entry in stored)
    return race.tally, found + last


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
