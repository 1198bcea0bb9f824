"""Markdown tables of two figures and their ratio, in the form that docs/performance.md has them."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

# What has been printed since it was last cleared.
printed: list[str] = []
# The work that could not be measured.
failures: list[str] = []


def _print(text: str) -> None:
    printed.append(text)
    print(text, flush=True)


def duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"


def mebibytes(size: float) -> str:
    return f"{size / 2**20:.0f} MiB"


def heading(title: str, first: str, second: str) -> None:
    _print(f"\n## {title}\n\n| Work | {first} | {second} | Ratio |\n|---|--:|--:|--:|")


def row(work: str, first: float | None, second: float, *, unit: Callable[[float], str] = duration) -> None:
    """The ratio is the first figure over the second."""
    if first is None:
        _print(f"| {work} | not run | {unit(second)} | |")
        return
    ratio = first / second
    shown = f"{ratio:,.0f}x" if ratio >= 20 else f"{ratio:.2f}x"
    _print(f"| {work} | {unit(first)} | {unit(second)} | {shown} |")


@contextmanager
def attempt(work: str) -> Iterator[None]:
    """Marks the row as failed if measuring it does, so that one refusal does not cost the figures of all the others."""
    try:
        yield
    except Exception as error:
        failures.append(work)
        print(f"{work}: {error!r:.600}", file=sys.stderr)
        _print(f"| {work} | failed | | |")


def note(text: str) -> None:
    _print(f"\n{text}")
