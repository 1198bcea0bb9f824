import argparse
import os
import platform
import re
import tempfile
from pathlib import Path

from bench import access, activity, context, dashboard, floors, interfaces, loop, split
from bench.plan import Plan

SECTIONS = {
    "loop": loop.run,
    "floors": floors.run,
    "context": context.run,
    "activity": activity.run,
    "access": access.run,
    "split": split.run,
    "flood": split.flood,
    "interfaces": interfaces.run,
    "cli": interfaces.cli,
    "dashboard": dashboard.run,
}


def machine() -> str:
    models = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()) or [platform.machine()]
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    return f"{len(os.sched_getaffinity(0))} cores of {models[0]}, {memory:.0f} GiB, load {os.getloadavg()[0]:.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(prog="tests/bench/run")
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"of {', '.join(SECTIONS)}; all by default")
    parser.add_argument("--quick", action="store_true", help="little data and few samples, to see that it works")
    parser.add_argument("--ours-only", action="store_true", help="leave out the original, which takes most of the time")
    parser.add_argument("--seed", type=int, default=int.from_bytes(os.urandom(2)), help="repeat a run's data")
    args = parser.parse_args()
    if unknown := set(args.sections) - set(SECTIONS):
        parser.error(f"no such section: {', '.join(unknown)}")

    print(f"{machine()}. Seed {args.seed}. Times are medians unless a row says otherwise.")
    if args.quick:
        print("A quick run: its sizes are not those that the targets are set for.")
    for name in args.sections or SECTIONS:
        with tempfile.TemporaryDirectory(prefix="bench-") as folder:
            SECTIONS[name](Plan(Path(folder), args.seed, args.quick, args.ours_only))


main()
