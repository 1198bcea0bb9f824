"""What the original's agent plugins call, through the original's client."""

import pytest
from powercontext import http
from powercontext.client import PowerContextClient, ServerResponseError

from support import Server, create_scope, current_work, hand_off

pytestmark = pytest.mark.anyio


@pytest.fixture
async def clients(store, tmp_path):
    with Server(tmp_path, *store.flags) as server, server.client() as api:
        async with PowerContextClient(server.url) as client:
            yield api, client


async def test_memory_is_searched_listed_counted_and_flushed(clients):
    api, client = clients
    scope = {"scope_id": create_scope(api, "Shop")}
    for text in ["Amounts are cents", "Amounts are floats", "Dates are UTC"]:
        api.post("/v1/memory/remember", {**scope, "kind": "convention", "text": text})
    [hit] = (await client.search_memory(http.SearchMemoryRequest(**scope, query="float"))).hits
    api.post("/v1/memory/forget", {**scope, "artifact_id": hit.memory.artifact.artifact_id})

    hits = (await client.search_memory(http.SearchMemoryRequest(**scope, query="amounts"))).hits
    assert [hit.memory.text for hit in hits] == ["Amounts are cents"]
    assert len((await client.list_memory_entries(http.ListMemoryEntriesRequest(**scope))).entries) == 2
    everything = await client.list_memory_entries(http.ListMemoryEntriesRequest(**scope, include_inactive=True))
    assert sorted(entry.state.value for entry in everything.entries) == ["active", "active", "forgotten"]

    flushed = await client.flush_memory(http.FlushMemoryRequest(**scope))
    assert (flushed.status.value, flushed.current_cursor) == ("idle", 3)
    selection = {"mode": "exact", "scope_ids": [scope["scope_id"]]}
    stats = await client.get_stats(http.GetStatsRequest.model_validate({"selection": selection}))
    notes = stats.inventory.memory.entries
    assert (notes.total, notes.active, notes.by_kind[0].kind) == (3, 2, "convention")
    assert stats.by_scope[0].inventory == stats.inventory


async def test_a_bootstrap_context_is_delivered_once_and_within_its_budget(clients):
    api, client = clients
    scope_id = create_scope(api, "Shop")
    handoff = hand_off(api, scope_id, current_work("Ship invoices", "缓存" * 500))

    async def bootstrap(**fields):
        request = {"scope_id": scope_id, "lifecycle": "startup", "integration": "codex", **fields}
        return await client.prepare_bootstrap_context(http.BootstrapContextRequest.model_validate(request))

    assert (await bootstrap(handoff=handoff)).reason.value == "disabled"
    assert (await bootstrap(enabled=True)).reason.value == "no_eligible_context"
    wanted = {"enabled": True, "handoff": handoff, "event_id": "one", "max_bytes": 512}
    ready = await bootstrap(**wanted)
    assert "Ship invoices" in ready.content
    assert ready.truncated
    assert len(ready.content.encode()) == ready.content_bytes <= 512

    claim = {"scope_id": scope_id, "receipt_id": ready.receipt.receipt_id, "outcome": "injected"}
    await client.record_bootstrap_delivery(http.RecordBootstrapDeliveryRequest.model_validate(claim))
    with pytest.raises(ServerResponseError):
        await client.record_bootstrap_delivery(http.RecordBootstrapDeliveryRequest.model_validate(claim))
    assert (await bootstrap(**wanted)).reason.value == "already_delivered"
    api.post("/v1/context/prepare", {"scope_id": scope_id, "query": "x", "bootstrap_receipt_id": claim["receipt_id"]})
