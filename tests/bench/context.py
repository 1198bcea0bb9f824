"""Memory, publication and prepared context, beside the original."""

from bench.plan import Plan, Trial, timed_post
from bench.project import Project
from bench.table import heading, row
from support import Original, Process, Server


class Notes:
    """A Scope with memories. Its methods are trials."""

    def __init__(self, project: Project, count: int) -> None:
        self._project = project
        self._scope_id = project.scope(revisions=0)
        self._texts: list[str] = []
        for _ in range(count):
            self.remember()

    def remember(self) -> float:
        writer = self._project.writer
        self._texts.append(writer.paragraph())
        kind = writer.random.choice(["decision", "convention", "fact"])
        request = {"scope_id": self._scope_id, "kind": kind, "text": self._texts[-1]}
        took, reply = timed_post(self._project.api, "/v1/memory/remember", request)
        assert reply.json["changed"]
        return took

    def prepare(self) -> float:
        writer = self._project.writer
        request = {"scope_id": self._scope_id, "query": writer.query(writer.random.choice(self._texts))}
        took, reply = timed_post(self._project.api, "/v1/context/prepare", request)
        assert reply.json["status"] == "ready" and 0 < reply.json["content_bytes"] <= 8000, request
        return took

    def prepare_after_remember(self) -> float:
        self.remember()
        return self.prepare()


def _publish(project: Project) -> Trial:
    origin, target = project.scope(), project.scope()
    source = {"scope_id": origin, "artifact": project.hand_off(origin)}

    def trial() -> float:
        request = {"source": source, "target_scope_id": target, "idempotency_key": project.writer.key()}
        took, reply = timed_post(project.api, "/v1/artifact-publications", request)
        assert reply.json["target"]["scope_id"] == target
        return took

    return trial


def _measure(plan: Plan, server: Process) -> dict[str, float]:
    count = plan.size(500)
    figures = {}
    with server, server.client() as api:
        project = Project(api, plan.writer("context"))
        notes = Notes(project, count)
        # Few samples of the trials that add a memory, so that the count stays near what the row says.
        for work, trial, most in [
            (f"Prepare context, {count} memories", notes.prepare, 300),
            ("The same, right after a new memory", notes.prepare_after_remember, 20),
            ("Remember", notes.remember, 50),
            ("Publish", _publish(project), 300),
        ]:
            project.writer = plan.writer(work)
            figures[work] = plan.median(trial, most)
    return figures


def run(plan: Plan) -> None:
    ours = _measure(plan, Server(plan.folder / "ours"))
    theirs = {} if plan.ours_only else _measure(plan, Original(plan.folder / "original"))
    heading("Sharing between Scopes: REST, SQLite", "The original", "This product")
    for work, seconds in ours.items():
        row(work, theirs.get(work), seconds)

    counts = plan.size(10_000), plan.size(500)
    with Server(plan.folder / "large") as server, server.client() as api:
        project = Project(api, plan.writer("large"))
        many, few = (Notes(project, count) for count in counts)
        heading("Prepared context as memory grows", *(f"{count:,} memories" for count in counts))
        row("Prepare context", *plan.pair(many.prepare, few.prepare))
        after = plan.pair(many.prepare_after_remember, few.prepare_after_remember, most=20)
        row("The same, right after a new memory", *after)
