"""Markdown tables of two figures, their ratio, and its target."""

from collections.abc import Callable

# The most that "costs the same" and "flat" are taken to allow.
SAME = 1.25


def duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"


def mebibytes(size: float) -> str:
    return f"{size / 2**20:.0f} MiB"


def heading(title: str, first: str, second: str) -> None:
    print(f"\n## {title}\n\n| Work | {first} | {second} | Ratio | Target | Met |\n|---|--:|--:|--:|--:|---|")


def row(
    work: str,
    first: float | None,
    second: float,
    *,
    at_least: float | None = None,
    at_most: float | None = None,
    unit: Callable[[float], str] = duration,
) -> None:
    """The ratio is the first figure over the second."""
    target = f"≥ {at_least:g}x" if at_least else f"≤ {at_most:g}x" if at_most else ""
    if first is None:
        cells = [work, "not run", unit(second), "", target, ""]
    else:
        ratio = first / second
        met = "yes" if (at_least or 0) <= ratio <= (at_most or ratio) else "**no**"
        shown = f"{ratio:,.0f}x" if ratio >= 20 else f"{ratio:.2f}x"
        cells = [work, unit(first), unit(second), shown, target, met if target else ""]
    print(f"| {' | '.join(cells)} |", flush=True)


def note(text: str) -> None:
    print(f"\n{text}", flush=True)
