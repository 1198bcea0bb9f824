"""Running `powercontext import`, and reading everything back from either the product or the original."""

import json
import subprocess
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

from support.product import binary, environment
from support.rest import Client, Json

FAMILIES = ["atomic-memory", "experience", "handoff", "skill"]


def start_import(folder: Path, *arguments: str | Path) -> subprocess.Popen[str]:
    """Its data goes where a `Server(folder)` keeps its own, and its temporary files into `folder / "tmp"`."""
    (folder / "tmp").mkdir(parents=True, exist_ok=True)
    env = {**environment(folder), "TMPDIR": str(folder / "tmp")}
    command = [binary(), "import", *arguments]
    return subprocess.Popen(command, env=env, cwd=folder, text=True, stdout=subprocess.PIPE, stderr=subprocess.PIPE)


def run_import(folder: Path, *arguments: str | Path, status: int = 0) -> str:
    """Returns the output, or the error if one is expected."""
    process = start_import(folder, *arguments)
    output, errors = process.communicate(timeout=300)
    assert process.returncode == status, output + errors
    return output + errors if status else output


def summary_of(folder: Path, *arguments: str | Path) -> Json:
    return json.loads(run_import(folder, "--json", *arguments))


def counts(notes: Json) -> dict[str, int]:
    return {note["what"]: note["count"] for note in notes}


def scope_path(scope_id: str) -> str:
    return f"/v1/scopes/{quote(scope_id, safe='')}"


def listed(api: Client, path: str) -> Iterator[Json]:
    cursor = ""
    while True:
        page = api.get(f"{path}?limit=100{cursor}")
        yield from page["items"]
        if not page["next_cursor"]:
            return
        cursor = f"&cursor={quote(page['next_cursor'], safe='')}"


def one_spelling(value: Json) -> Json:
    """The original has two spellings of a Handoff's content. This gives the one that the product has."""
    if isinstance(value, list):
        return [one_spelling(item) for item in value]
    if not isinstance(value, dict):
        return value
    members = ((key, member) for key, member in value.items() if (key, member) != ("generation", None))
    return {"name" if key == "source_type" else key: one_spelling(member) for key, member in members}


def holdings(api: Client, scope_id: str) -> Json:
    """A Scope, its Sources, and every revision of its Artifacts."""
    path = scope_path(scope_id)
    kept = ["content", "sources", "artifacts", "created_at", "restored_from_revision", "reason"]
    revisions = {}
    for family in FAMILIES:
        for head in listed(api, f"{path}/artifacts/{family}"):
            for number in range(1, head["revision"] + 1):
                revision = api.get(f"{path}/artifacts/{family}/{head['artifact_id']}/revisions/{number}")
                # A Handoff's digest depends on its spelling.
                names = kept if family == "handoff" else [*kept, "content_digest"]
                revisions[family, head["artifact_id"], number] = one_spelling({n: revision.get(n) for n in names})
    sources = list(listed(api, f"{path}/sources"))
    for source in sources:
        # The product composes text before it takes a digest, and the original does not.
        if not unicodedata.is_normalized("NFC", str(source["content"])):
            del source["content_digest"]
    return {"scope": api.get(path), "sources": sources, "revisions": revisions}


def everything(api: Client) -> Json:
    return {scope["scope_id"]: holdings(api, scope["scope_id"]) for scope in api.get("/v1/scopes")["items"]}


def resume(api: Client, scope_id: str, revision: Json = None) -> Json:
    selection = {"selection": "exact", "revision": revision} if revision else {"selection": "latest"}
    return api.post("/v1/handoff/continue", {"scope_id": scope_id, **selection})


def context(api: Client, scope_id: str, query: str) -> str:
    return api.post("/v1/context/prepare", {"scope_id": scope_id, "query": query})["content"] or ""


def week(api: Client, start: str | None = None) -> Json:
    """The weekly report of everything, after a sweep has seen the imported Handoffs."""
    api.post("/v1/handoff-reports/activities/sync", {})
    period = {"preset": "week", "timezone": "UTC", "start": start}
    request = {"report_kind": "periodic", "period": period, "format": "json"}
    return api.post("/v1/handoff-reports/get", request)["report"]
