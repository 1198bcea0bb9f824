"""How much to measure, and how to sample."""

import statistics
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from time import perf_counter

from bench.text import Writer
from support import Client, Json, Reply

# Does one piece of work, checks its result, and returns the seconds that the work alone took.
Trial = Callable[[], float]


@dataclass(frozen=True)
class Plan:
    folder: Path
    seed: int
    quick: bool
    ours_only: bool
    # The part of a company's history that is loaded.
    scale: float

    def size(self, full: int) -> int:
        """A quick run shrinks large sizes, and keeps them apart and in order."""
        return min(full, round(3 * full**0.4) + 3) if self.quick else full

    def writer(self, purpose: str) -> Writer:
        """One purpose gives the same text to each server."""
        return Writer(f"{self.seed} {purpose}")

    def _medians(self, *trials: Trial, most: int, seconds: float = 3) -> list[float]:
        """Takes turns, so that drift hits all alike. Slow work gets three samples; the first round only warms up."""
        rounds: list[list[float]] = []
        least, seconds = (1, 0.0) if self.quick else (3, seconds)
        for trial in trials:
            trial()
        deadline = perf_counter() + seconds
        while len(rounds) < least or (len(rounds) < most and perf_counter() < deadline):
            rounds.append([trial() for trial in trials])
        return [statistics.median(samples) for samples in zip(*rounds, strict=True)]

    def median(self, trial: Trial, most: int = 300) -> float:
        return self._medians(trial, most=most)[0]

    def in_turns(self, trials: list[Trial]) -> list[float]:
        """For work of very different speeds. They take short turns, so that every median spans the whole time."""
        slowest = max(trial() for trial in trials)
        samples: list[list[float]] = [[] for _ in trials]
        for _ in range(1 if self.quick else 3 if slowest > 3 else 5):
            for trial, own in zip(trials, samples, strict=True):
                deadline = perf_counter() + 0.2
                own.append(trial())
                while perf_counter() < deadline:
                    own.append(trial())
        return [statistics.median(own) for own in samples]

    def pair(self, first: Trial, second: Trial, most: int = 300, seconds: float = 3) -> tuple[float, float]:
        one, other = self._medians(first, second, most=most, seconds=seconds)
        return one, other


def timed_post(api: Client, path: str, body: Json) -> tuple[float, Reply]:
    message = api.message("POST", path, body)
    began = perf_counter()
    reply = api.send(message)
    return perf_counter() - began, reply.ok()
