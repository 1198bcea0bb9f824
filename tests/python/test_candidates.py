"""Experience Candidates: an Outcome's only way into prepared context."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from powercontext import http
from powercontext.client import PowerContextClient

from support import Client, Json, Server, create_scope

from .agent import over_stdio
from .loop import outcome

PROPOSAL = {"situation": "Totals drifted", "action": "Used cents", "outcome": "Fixed", "lesson": "No floats"}
CITED = {"source_refs": [{"name": "content", "source_id": "outcome"}], "artifact_refs": []}


def scope_with_outcome(api: Client) -> str:
    scope_id = create_scope(api, "Billing")
    api.post("/v1/work/outcomes/record", {"scope_id": scope_id, "source_id": "outcome", "outcome": outcome(None)})
    return scope_id


def propose(api: Client, scope_id: str, **fields: Json) -> Json:
    """The fields that name the new Candidate at its first version."""
    candidate = api.post("/v1/experience/propose", {"scope_id": scope_id, "proposal": PROPOSAL, **CITED, **fields})
    return {"scope_id": scope_id, "candidate_id": candidate["candidate_id"], "expected_version": 1}


@pytest.mark.anyio
async def test_the_originals_client_takes_an_outcome_into_context(store, tmp_path):
    with Server(tmp_path, *store.flags) as server, server.client() as api:
        scope = {"scope_id": scope_with_outcome(api)}
        async with PowerContextClient(server.url) as client:
            ask = http.PrepareContextRequest(**scope, query="floats")
            proposal = http.ProposeExperienceRequest.model_validate({**scope, "proposal": PROPOSAL, **CITED})
            named = {**scope, "candidate_id": (await client.propose_experience(proposal)).candidate_id}
            assert (await client.prepare_context(ask)).content is None
            assert len((await client.list_candidates(http.ListCandidatesRequest(**scope))).candidates) == 1

            revision = {**named, "expected_version": 1, "proposal": {**PROPOSAL, "lesson": "Never floats"}}
            await client.revise_candidate(http.ReviseCandidateRequest.model_validate(revision))
            assert (await client.prepare_context(ask)).content is None
            approval = http.ApproveCandidateRequest(**named, expected_version=2)
            approved = await client.approve_candidate(approval)
            assert await client.approve_candidate(approval) == approved
            assert await client.get_candidate(http.GetCandidateRequest(**named)) == approved
            assert len((await client.get_candidate_history(http.GetCandidateRequest(**named))).versions) == 2

            [item] = json.loads((await client.prepare_context(ask)).content.splitlines()[-2])["items"]
            assert "Lesson: Never floats" in item["content"]
            assert item["source_refs"] == CITED["source_refs"]
            read = http.GetExperienceRequest(**scope, artifact=approved.result_artifact)
            assert (await client.get_experience(read)).source_refs == approved.source_refs


def test_a_decision_is_final_and_is_on_the_version_that_was_read(server):
    with server.client() as api:
        scope_id = scope_with_outcome(api)
        named = propose(api, scope_id)
        api.post("/v1/candidates/revise", {**named, "proposal": PROPOSAL})
        assert api.request("POST", "/v1/candidates/approve", named).code == "candidate_conflict"
        named["expected_version"] = 2
        assert api.post("/v1/candidates/reject", {**named, "reason": "Obvious"})["decision_reason"] == "Obvious"
        for path, more in {"approve": {}, "reject": {"reason": "Again"}, "revise": {"proposal": PROPOSAL}}.items():
            assert api.request("POST", f"/v1/candidates/{path}", {**named, **more}).code == "candidate_terminal"
        assert api.post("/v1/context/prepare", {"scope_id": scope_id, "query": "floats"})["status"] == "empty"
        elsewhere = {**named, "scope_id": create_scope(api, "Other")}
        assert api.request("POST", "/v1/candidates/approve", elsewhere).code == "candidate_not_found"


def test_evidence_must_exist_and_a_target_must_still_be_the_head(server):
    with server.client() as api:
        scope_id = scope_with_outcome(api)
        target = api.post("/v1/candidates/approve", propose(api, scope_id))["result_artifact"]
        flawed = {
            "source_refs": {"source_refs": []},
            "source_refs[0]": {"source_refs": [{"name": "content", "source_id": "unknown"}]},
            "artifact_refs": {**CITED, "target": target},
        }
        for field, evidence in flawed.items():
            reply = api.request(
                "POST", "/v1/experience/propose", {"scope_id": scope_id, "proposal": PROPOSAL, **evidence}
            )
            assert (reply.status, reply.json["error"]["details"]["field"]) == (422, field)
        first, second = (propose(api, scope_id, target=target, artifact_refs=[target]) for _ in range(2))
        assert api.post("/v1/candidates/approve", first)["result_artifact"] == {**target, "revision": 2}
        assert api.request("POST", "/v1/candidates/approve", second).code == "artifact_conflict"


def test_generation_drafts_a_pending_candidate_and_needs_a_model(server, tmp_path):
    answers, asked = [PROPOSAL, {**PROPOSAL, "lesson": ""}, {"nonsense": 1}], []

    class Model(BaseHTTPRequestHandler):
        def do_POST(self):
            asked.append(self.rfile.read(int(self.headers["Content-Length"])).decode())
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"choices": [{"message": {"content": json.dumps(answers.pop(0))}}]}).encode())

    def generate(api):
        return api.request("POST", "/v1/experience/generate", {"scope_id": scope_with_outcome(api), **CITED})

    with server.client() as api:
        refusal = generate(api)
        assert (refusal.status, refusal.code) == (503, "generation_unavailable")
    with HTTPServer(("127.0.0.1", 0), Model) as model:
        threading.Thread(target=model.serve_forever, daemon=True).start()
        flags = [f"--summary-url=http://127.0.0.1:{model.server_port}", "--summary-model=stand-in"]
        with Server(tmp_path, *flags) as configured, configured.client() as api:
            drafted, no_lesson, nonsense = (generate(api) for _ in range(3))
        model.shutdown()
    assert outcome(None)["summary"] in asked[0]
    assert (drafted.json["candidate"]["status"], drafted.json["candidate"]["proposal"]["lesson"]) == (
        "pending",
        "No floats",
    )
    assert no_lesson.json == {"status": "no_op", "candidate": None}
    assert nonsense.code == "generation_unavailable"


@pytest.mark.anyio
async def test_an_agent_proposes_and_a_person_approves(project):
    project.start("billing")
    async with over_stdio(project) as agent:
        assert not [name for name in await agent.tools() if "approve" in name]
        assert "Outcome" in (await agent.error("propose_experience", **PROPOSAL))["message"]
        project.run("outcome", "succeeded", "--objective", "Fix the totals", "--summary", "Totals match")
        await agent.text("propose_experience", **PROPOSAL)
    [candidate] = project.json("candidate", "list")["candidates"]
    candidate_id = candidate["candidate_id"]
    project.run("candidate", "revise", candidate_id, "--lesson", "Never floats")
    assert project.error("candidate", "approve", candidate_id, status=3)["code"] == "candidate_conflict"
    assert "Never floats" in project.text("candidate", "show", candidate_id)
    project.run("candidate", "approve", candidate_id, "--expected-version", "2")
    shown = project.text("context", "floats")
    assert "Lesson: Never floats" in shown
    assert candidate["source_refs"][0]["source_id"] in shown

    project.start("refunds")
    assert "Never floats" not in project.text("context", "floats")
    project.run("--scope", "billing", "candidate", "approve", candidate_id, "--expected-version", "2", "--project")
    assert "Lesson: Never floats" in project.text("context", "floats")
