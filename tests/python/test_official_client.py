"""The Python original's client, unchanged. It refuses any field or status that it does not expect."""

import hashlib
import json
import unicodedata

import pytest
import rfc8785
from powercontext import http
from powercontext.client import PowerContextClient, ServerResponseError, UnauthorizedResponseError

from support import current_work, unique

from .loop import CONTRACT, acceptance, outcome

pytestmark = pytest.mark.anyio

CONTENTS = {
    "atomic-memory": {"kind": "convention", "text": "Amounts are cents"},
    "experience": {"situation": "Totals drifted", "action": "Used cents", "outcome": "Fixed", "lesson": "No floats"},
    "skill": {"name": "invoicing", "description": "Invoices", "instructions": "Add VAT", "validation": ["It sums"]},
}


@pytest.fixture
async def client(server):
    async with PowerContextClient(server.url, token=server.token) as connected:
        yield connected


def plain(model):
    return model.model_dump(mode="json", by_alias=True)


async def new_scope(client, title="Billing", **fields):
    request = http.CreateScopeRequest(title=title, summary=title, idempotency_key=unique(), **fields)
    return (await client.create_scope(request)).scope_id


async def hand_off(client, scope, objective="Ship invoices"):
    work = {"scope_id": scope, "source_id": unique(), "handoff": current_work(objective, next_action="Add VAT")}
    prepared = await client.handoff_current_work(http.HandoffCurrentWorkRequest.model_validate(work))
    return await client.commit_handoff(http.CommitHandoffRequest(scope_id=scope, handoff=prepared.handoff))


def report_of(scope, **fields):
    return http.GetHandoffReportRequest.model_validate({"selection": {"mode": "exact", "scope_ids": [scope]}, **fields})


async def test_discovery(client):
    assert (await client.get_liveness()).status == "ok"
    assert plain(await client.get_readiness())["status"] == "ready"
    assert plain(await client.get_server_info())["product"] == "powercontext"
    assert "handoff" in plain(await client.get_capabilities())["artifact_families"]


async def test_scopes_and_bindings(client):
    root = await new_scope(client, "Shop")
    child = await new_scope(client, parent_scope_id=root)
    change = http.UpdateScopeRequest(expected_version=1, title="Invoices", summary="Renamed", parent_scope_id=root)
    assert await client.update_scope(child, change) == await client.get_scope(child)
    assert [scope.title for scope in (await client.list_scopes(parent_scope_id=root)).items] == ["Invoices"]
    subtree = http.ResolveScopeSelectionRequest.model_validate(
        {"selection": {"mode": "subtree", "root_scope_id": root}}
    )
    assert [scope.scope_id for scope in (await client.resolve_scope_selection(subtree)).items] == [root, child]

    key = {"integration": "editor", "kind": "session", "external_id": unique()}
    resolve = http.ResolveScopeBindingRequest(binding_keys=[key])
    await client.set_scope_binding(http.SetScopeBindingRequest.model_validate({"key": key, "scope_id": child}))
    assert (await client.resolve_scope_binding(resolve)).scope_id == child
    assert (await client.clear_scope_binding(http.ClearScopeBindingRequest(key=key))).cleared
    default = await client.get_default_scope()
    assert await client.resolve_scope_binding(resolve) == default
    assert await client.set_default_scope(http.SetDefaultScopeRequest(scope_id=default.scope_id)) == default


async def test_the_whole_loop_and_both_report_formats(client):
    scope = await new_scope(client)
    latest = http.ContinueHandoffRequest(scope_id=scope, selection="latest")
    assert (await client.continue_handoff(latest)).content is None
    contract = {"scope_id": scope, "source_id": "contract", "contract": CONTRACT}
    assert (await client.create_work_contract(http.CreateWorkContractRequest.model_validate(contract))).position == 1
    committed = await hand_off(client, scope)
    resolution = await client.continue_handoff(latest)
    assert (resolution.selected_revision, resolution.content) == (committed.reference, committed.content)
    answer = await client.acknowledge_handoff(
        http.AcknowledgeHandoffRequest(scope_id=scope, **acceptance(committed.reference))
    )
    result = {"scope_id": scope, "source_id": "outcome", "outcome": outcome(plain(answer.receipt.source))}
    await client.record_task_outcome(http.RecordTaskOutcomeRequest.model_validate(result))

    (entry,) = (await client.get_handoff_report(report_of(scope))).report["scopes"]
    assert (entry["status"], entry["transfer_state"], entry["outcome_state"]) == ("continuable", "accepted", "covered")
    markdown = await client.get_handoff_report(report_of(scope, format="markdown"))
    # Work that is in review shows its result, and not the step that led to it.
    assert result["outcome"]["summary"] in markdown and "Add VAT" not in markdown
    assert json.loads(await client.download_handoff_report(report_of(scope, download=True)))["scope_ids"] == [scope]


async def test_sources_and_a_handoff_that_cites_them(client):
    scope = await new_scope(client)
    capture = http.CaptureContentSourceRequest(scope_id=scope, source_id="runs/42", content="All passed")
    source = (await client.capture_content_source(capture)).source
    await client.create_source(scope, http.CreateSourceRequest(source_type="content", content={"passed": 42}))
    assert (await client.get_source(scope, "content", "runs/42")).content == "All passed"
    assert [item.content for item in (await client.list_sources(scope)).items] == ["All passed", {"passed": 42}]

    state = [{"text": "The tests pass", "citations": [{"kind": "source", "source_ref": plain(source)}]}]
    draft = {"objective": "Ship", "state": state, "disposition": "complete", "next_action": None, "omissions": []}
    prepared = await client.finalize_handoff(http.FinalizeHandoffRequest(scope_id=scope, draft=draft))
    passed_on = http.ContinueHandoffRequest(scope_id=scope, selection="prepared", prepared=prepared)
    assert plain(await client.continue_handoff(passed_on))["evidence_checks"][0]["status"] == "available"


async def test_remember_and_prepare_context(client):
    conventions = await new_scope(client, "Conventions")
    scope = await new_scope(client, context_references=[conventions])
    ask = http.PrepareContextRequest(scope_id=scope, query="amounts")
    assert (await client.prepare_context(ask)).content is None
    await client.remember_memory(http.RememberMemoryRequest(scope_id=conventions, **CONTENTS["atomic-memory"]))
    context = await client.prepare_context(ask)
    assert "Amounts are cents" in context.content
    assert context.content_bytes == len(context.content.encode())


@pytest.mark.parametrize("family", CONTENTS)
async def test_an_artifact_is_created_replaced_and_read(client, family):
    scope, content = await new_scope(client), CONTENTS[family]
    create = http.CreateArtifactRequest.model_validate({"family": family, "content": content})
    address = scope, family, (await client.create_artifact(scope, create)).artifact_id
    assert content.items() <= (await client.get_artifact(*address)).content.items()
    assert await client.get_artifact(*address, if_none_match='"revision:1"') is None

    replace = http.ReplaceArtifactRequest.model_validate({"content": content | {next(iter(content)): "changed"}})
    assert (await client.replace_artifact(*address, replace, expected_etag='"revision:1"')).revision == 2
    with pytest.raises(ServerResponseError) as stale:
        await client.replace_artifact(*address, replace, expected_etag='"revision:1"')
    assert (stale.value.status_code, stale.value.code) == (412, "revision_conflict")
    assert content.items() <= (await client.get_artifact_revision(*address, 1)).content.items()
    revisions = await client.list_artifact_revisions(*address, http.ListArtifactRevisionsRequest())
    assert [item.revision for item in revisions.items] == [2, 1]
    assert len((await client.list_artifacts(scope, family, http.ListArtifactsRequest())).items) == 1


async def test_a_handoff_is_published(client):
    origin, target = await new_scope(client), await new_scope(client)
    committed = await hand_off(client, origin)
    source = {"scope_id": origin, "artifact": committed.reference}
    request = http.PublishArtifactRequest(source=source, target_scope_id=target, idempotency_key="once")
    publication = await client.publish_artifact(request)
    assert await client.publish_artifact(request) == publication
    exact = http.ContinueHandoffRequest(scope_id=target, selection="exact", revision=publication.target.artifact)
    assert (await client.continue_handoff(exact)).content == committed.content
    copy = await client.get_artifact(target, "handoff", publication.target.artifact.artifact_id)
    assert copy.content["objective"] == "Ship invoices"


async def test_errors_keep_their_codes(client, server):
    with pytest.raises(ServerResponseError) as missing:
        await client.get_scope("scp_missing")
    assert missing.value.code == "scope_not_found"
    async with PowerContextClient(server.url) as anonymous:
        with pytest.raises(UnauthorizedResponseError):
            await anonymous.list_scopes()


def digest(value):
    def composed(value):
        if isinstance(value, dict):
            return {composed(key): composed(item) for key, item in value.items()}
        if isinstance(value, list):
            return [composed(item) for item in value]
        return unicodedata.normalize("NFC", value) if isinstance(value, str) else value

    return "sha256:" + hashlib.sha256(rfc8785.dumps(composed(value))).hexdigest()


async def test_rfc8785_reproduces_both_digests(client, machine, server):
    awkward = 'cafe\u0301 汉字 \U0001f600 "quoted" \\ / \t \x7f \u2028 \u212b end'
    scope = await new_scope(client, awkward)
    await hand_off(client, scope, awkward)
    remote = machine.using(POWERCONTEXT_SERVER_URL=server.url, POWERCONTEXT_TOKEN=server.token)
    reports = [
        (await client.get_handoff_report(report_of(scope))).report,
        remote.json("--scope", scope, "report", "weekly", "--history", "--locale", "en"),
    ]
    for report in reports:
        assert report["scopes"][0]["content"]["objective"] == awkward
        assert report["selection_digest"] == digest(report["exact_selection"])
        assert report.pop("report_digest") == digest(report)
