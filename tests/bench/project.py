"""A project on one server, made through the public API, and the trials of the Handoff loop."""

from collections.abc import Iterable
from time import perf_counter

from bench.plan import Trial, timed_post
from bench.text import Writer
from support import Client, Json, Reply, create_scope, hand_off, prepare
from support.work import COMMIT, CONTINUE, HAND_OFF, PREPARE, REPORT


class Project:
    def __init__(self, api: Client, writer: Writer) -> None:
        self.api = api
        self.writer = writer

    def scope(self, parent: str | None = None, revisions: int = 1) -> str:
        scope_id = create_scope(self.api, self.writer.title(), summary=self.writer.sentence(), parent_scope_id=parent)
        for _ in range(revisions):
            self.hand_off(scope_id)
        return scope_id

    def hand_off(self, scope_id: str) -> Json:
        return hand_off(self.api, scope_id, self.writer.work())

    def trees(self, sizes: Iterable[int]) -> dict[int, str]:
        """The root of a tree of each size, the smaller inside the larger. A fifth of the Handoffs are accepted."""
        roots: dict[int, str] = {}
        root = None
        descending = sorted(sizes, reverse=True)
        for size, inner in zip(descending, [*descending[1:], 0], strict=True):
            root = roots[size] = self.scope(root)
            for index in range(size - inner - 1):
                child = self.scope(root)
                if index % 5 == 0:
                    self.acknowledge(child)()
        return roots

    def prepare_request(self, scope_id: str) -> Json:
        return {"scope_id": scope_id, "source_id": self.writer.key(), "handoff": self.writer.work()}

    def prepare_and_commit(self, scope_id: str) -> Trial:
        def trial() -> float:
            request = self.prepare_request(scope_id)
            message = self.api.message("POST", PREPARE, request)
            began = perf_counter()
            reply = send_handoff(self.api, message)
            took = perf_counter() - began
            assert reply.json["content"]["objective"] == request["handoff"]["objective"]
            return took

        return trial

    def one_call(self, scope_id: str) -> Trial:
        def trial() -> float:
            took, reply = timed_post(self.api, HAND_OFF, self.one_call_request(scope_id))
            assert reply.json["created"]
            return took

        return trial

    def one_call_request(self, scope_id: str) -> Json:
        work = self.writer.work()
        fields = {name: work[name] for name in ["objective", "state", "next_action", "disposition"]}
        return {"scope_id": scope_id, "author": {"name": "codex"}, **fields}

    def commit(self, scope_id: str) -> Trial:
        def trial() -> float:
            prepared = prepare(self.api, scope_id, self.writer.work())
            took, reply = timed_post(self.api, COMMIT, {"scope_id": scope_id, "handoff": prepared})
            assert reply.json["reference"]["revision"] == prepared["base"]["revision"] + 1
            return took

        return trial

    def resume(self, scope_id: str) -> Trial:
        def trial() -> float:
            took, reply = timed_post(self.api, CONTINUE, {"scope_id": scope_id, "selection": "latest"})
            assert {check["status"] for check in reply.json["evidence_checks"]} == {"available"}
            return took

        return trial

    def acknowledge(self, scope_id: str) -> Trial:
        def trial() -> float:
            request = {
                "scope_id": scope_id,
                "source_id": self.writer.key(),
                "receiver": "codex",
                "status": "accepted",
                "selection": "exact",
                "revision": {"family": "handoff", "artifact_id": "handoff", "revision": 1},
                "receiver_checks": dict.fromkeys(["live_state", "capability", "authorization"], "confirmed"),
            }
            took, reply = timed_post(self.api, "/v1/work/handoffs/acknowledge", request)
            assert reply.json["receipt"]["source"]["source_id"] == request["source_id"]
            return took

        return trial

    def report(self, root: str, size: int, form: str = "json", **fields: Json) -> Trial:
        def trial() -> float:
            took, reply = timed_post(self.api, REPORT, subtree(root, form, **fields))
            if form == "json":
                check_report(reply.json["report"], size)
            else:
                assert str(reply.header("X-PowerContext-Selection-Digest")).encode() in reply.body
                assert len(reply.body) > 100 * size
            return took

        return trial

    def report_after_commit(self, root: str, size: int) -> Trial:
        def trial() -> float:
            reference = self.hand_off(root)
            took, reply = timed_post(self.api, REPORT, subtree(root))
            assert {"scope_id": root, "artifact": reference} in check_report(reply.json["report"], size)
            return took

        return trial


def subtree(root: str, form: str = "json", **fields: Json) -> Json:
    return {"selection": {"mode": "subtree", "root_scope_id": root}, "format": form, **fields}


def send_handoff(api: Client, prepare_message: bytes) -> Reply:
    prepared = api.send(prepare_message).ok().json["handoff"]
    return api.request("POST", COMMIT, {"scope_id": prepared["scope_id"], "handoff": prepared}).ok()


def check_report(report: Json, size: int) -> list[Json]:
    """Returns the Handoffs' addresses."""
    handoffs = [entry["handoff"] for entry in report["scopes"]]
    assert len(handoffs) == size and all(handoffs)
    # The original checks no evidence in a report, and has no coverage.
    if coverage := report.get("coverage"):
        assert coverage["unchecked_evidence_scopes"] == coverage["unavailable_evidence_scopes"] == 0
    return handoffs
