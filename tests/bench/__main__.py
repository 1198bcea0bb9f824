import argparse
import os
import platform
import re
import sys
import tempfile
import time
from pathlib import Path

from bench import access, activity, backlog, company, context, dashboard, floors, interfaces, loop, split, table
from bench.plan import Plan

PAGE = Path(__file__).resolve().parents[2] / "docs" / "performance.md"
SECTIONS = {
    "loop": loop.run,
    "split": split.run,
    "company": company.on_sqlite,
    "company-oceanbase": company.on_oceanbase,
    "backlog": backlog.run,
    "flood": split.flood,
    "large": loop.large,
    "start": loop.start,
    "context": context.run,
    "floors": floors.run,
    "activity": activity.run,
    "access": access.run,
    "interfaces": interfaces.run,
    "cli": interfaces.cli,
    "dashboard": dashboard.run,
}


def machine() -> str:
    models = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()) or [platform.machine()]
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    return f"{len(os.sched_getaffinity(0))} cores of {models[0]} and {memory:.0f} GiB"


def write_to_page(section: str, text: str) -> None:
    """Puts the text between the section's two marks. A section that the page lacks goes at its end."""
    begin, end = f"<!-- {section} -->\n", f"<!-- /{section} -->\n"
    page = PAGE.read_text()
    if begin not in page:
        page += f"\n{begin}{end}"
    PAGE.write_text(f"{page.partition(begin)[0]}{begin}{text}\n\n{end}{page.partition(end)[2]}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="tests/bench/run")
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"of {', '.join(SECTIONS)}; all by default")
    parser.add_argument("--quick", action="store_true", help="little data and few samples, to see that it works")
    parser.add_argument("--ours-only", action="store_true", help="leave out the original, which takes most of the time")
    parser.add_argument("--scale", type=float, default=1, help="load only this part of the company's history")
    parser.add_argument("--seed", type=int, default=1, help="generate other data")
    parser.add_argument("--write", action="store_true", help="also put each section's tables in docs/performance.md")
    args = parser.parse_args()
    if unknown := set(args.sections) - set(SECTIONS):
        parser.error(f"no such section: {', '.join(unknown)}")
    if args.write and (args.quick or args.ours_only):
        parser.error("--write takes only whole measurements")

    for name in args.sections or SECTIONS:
        began = time.monotonic()
        table.printed.clear()
        with tempfile.TemporaryDirectory(prefix="bench-") as folder:
            SECTIONS[name](Plan(Path(folder), args.seed, args.quick, args.ours_only, args.scale))
        flags = " --quick" if args.quick else ""
        if name.startswith("company") and args.scale != 1:
            flags += f" --scale {args.scale:g}"
        table.note(f"Measured by `tests/bench/run {name}{flags}`, on {machine()}.")
        print(f"\n{name} took {time.monotonic() - began:.0f} s", file=sys.stderr)
        if args.write:
            write_to_page(name, "\n".join(table.printed))
    if table.failures:
        sys.exit(f"Not measured: {'; '.join(table.failures)}")


main()
