"""What reports say of a repository's activity."""

from datetime import datetime

from support import Json

from .machine import LATELY, Folder


def sync(folder: Folder) -> None:
    folder.run("report", "activity", "sync")


def dated(folder: Folder, time: datetime) -> Folder:
    """The same folder, where Git's clock shows this time."""
    stamp = f"@{int(time.timestamp())} +0000"
    return folder.using(GIT_AUTHOR_DATE=stamp, GIT_COMMITTER_DATE=stamp)


def commits_in(report: Json) -> dict[str | None, list[str]]:
    """A report's subjects, by the key of their Scope. Unassigned ones are under None, and a withheld one is empty."""
    groups: dict[str | None, list[Json]] = {None: report["unassigned_activity"]}
    groups |= {entry["profile"]["key"] or "root": entry["activities"] for entry in report["scopes"]}
    found = {
        key: sorted(event["title"] or "" for event in events if event["source"] == "git_commit")
        for key, events in groups.items()
    }
    return {key: subjects for key, subjects in found.items() if subjects}


def commits(folder: Folder) -> dict[str | None, list[str]]:
    return commits_in(folder.json("report", *LATELY))


def period_titles(folder: Folder, start: str, end: str) -> list[str]:
    report = folder.json("report", "custom", "--from", start, "--to", end)
    return sorted(subject for subjects in commits_in(report).values() for subject in subjects)


def shipped(folder: Folder, start: str, end: str) -> list[Json]:
    return list(folder.json("report", "custom", "--from", start, "--to", end).get("shipped", []))


def activity_status(folder: Folder, key: str) -> str:
    scopes = folder.json("report", "show")["scopes"]
    return str(next(entry["activity_status"] for entry in scopes if entry["profile"]["key"] == key))


def uncommitted(folder: Folder) -> list[str]:
    """The titles of the events for uncommitted files that a report shows."""
    report = folder.json("report", "show")
    events = report["unassigned_activity"] + [event for entry in report["scopes"] for event in entry["activities"]]
    return [event["title"] for event in events if event["time_basis"] == "current_only"]
