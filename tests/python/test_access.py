"""What grants mean, beyond which role may call what."""

import base64
import json
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest
from powercontext import http
from powercontext.client import PowerContextClient, ServerResponseError

from support import Client, Server, create_scope, report, unique, wait_until
from support.team import add_user, grant, revoke, send
from support.work import REPORT

from .machine import contents

WEEK = {"preset": "week", "timezone": "UTC"}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("access"), token="operator") as running:
        yield running


@pytest.fixture
def operator(server):
    with server.client() as api:
        yield api


@pytest.fixture
def join(server, operator):
    """Adds a user, and returns their client, which knows its `name` and `token`."""
    with ExitStack() as stack:

        def join(**fields):
            name = f"user-{unique()}"
            token = add_user(operator, name, **fields)
            api = stack.enter_context(Client(server.url, token))
            api.name, api.token = name, token
            return api

        yield join


@pytest.fixture
def shop(join):
    """A project that its owner made, with one piece of work."""
    owner = join()
    root = create_scope(owner, "Shop project")
    return SimpleNamespace(owner=owner, root=root, billing=create_scope(owner, "Billing", parent_scope_id=root))


def status(api, scope_id):
    return api.request("GET", f"/v1/scopes/{scope_id}").status


def visible(api, headers=None):
    return {scope["scope_id"] for scope in api.request("GET", "/v1/scopes", None, headers).ok().json["items"]}


def update(api, scope_id, **fields):
    version = api.get(f"/v1/scopes/{scope_id}")["version"]
    request = {"title": "Changed", "summary": "Changed", "expected_version": version, **fields}
    return api.request("PUT", f"/v1/scopes/{scope_id}", request)


def soon():
    return (datetime.now(UTC) + timedelta(seconds=3)).isoformat()


def test_a_token_is_kept_only_as_a_hash_and_a_bad_one_stores_nothing(server, operator, join):
    member = join()
    assert member.token.startswith("pctx_") and member.get("/v1/access/whoami")["name"] == member.name
    assert not any(member.token.encode() in (content or b"") for content in contents(server.home).values())
    assert member.token not in server.log()
    before = operator.post("/v1/access/events/list", {})
    for wrong in [member.token[:-1], member.token + "0", "pctx_", "a.b.c"]:
        with Client(server.url, wrong) as stranger:
            assert stranger.request("POST", "/v1/scopes", {}).status == 401
    assert operator.post("/v1/access/events/list", {}) == before


def test_tokens_and_grants_expire(join, shop):
    passing, guest = join(expires_at=soon()), join()
    grant(shop.owner, guest.name, "viewer", shop.root, expires_at=soon())
    assert (status(passing, shop.root), status(guest, shop.root)) == (404, 200)
    wait_until(lambda: (status(passing, shop.root), status(guest, shop.root)) == (401, 404), "both to expire")


def test_a_new_token_keeps_the_grants_and_a_new_owner_of_the_name_has_none(server, operator, shop):
    name = shop.owner.name
    assert operator.request("POST", "/v1/access/users/add", {"name": name}).code == "user_exists"
    assert operator.request("POST", "/v1/access/users/add", {"name": name.upper()}).code == "user_exists"
    with Client(server.url, add_user(operator, name, replace_token=True)) as renewed:
        assert (status(shop.owner, shop.root), status(renewed, shop.root)) == (401, 200)
        operator.post("/v1/access/users/revoke", {"name": name})
        assert status(renewed, shop.root) == 401
    assert (
        operator.request("POST", "/v1/access/users/add", {"name": name, "replace_token": True}).code == "user_revoked"
    )
    with Client(server.url, add_user(operator, name)) as successor:
        assert status(successor, shop.root) == 404


def test_a_change_of_access_is_refused_if_another_came_after_the_revision_that_it_names(operator, shop):
    def refusal(path, **fields):
        return operator.request("POST", f"/v1/access/{path}", fields).code

    name = unique()
    first = operator.post("/v1/access/users/add", {"name": name})["user"]["revision"]
    renewal = {"name": name, "replace_token": True, "expected_revision": first}
    second = operator.post("/v1/access/users/add", renewal)["user"]["revision"]
    assert refusal("users/add", **renewal) == "access_changed"
    assert refusal("users/revoke", name=name, expected_revision=first) == "access_changed"

    viewer = {"name": name, "scope_id": shop.root, "role": "scope.viewer"}
    granted = operator.post("/v1/access/grants/add", viewer | {"expected_revision": 0})["revision"]
    assert refusal("grants/add", **viewer | {"role": "scope.admin"}, expected_revision=0) == "access_changed"
    assert refusal("grants/revoke", **viewer, expected_revision=0) == "access_changed"
    operator.post("/v1/access/grants/revoke", viewer | {"expected_revision": granted})
    assert refusal("grants/add", **viewer, expected_revision=granted) == "access_changed"
    assert operator.post("/v1/access/users/revoke", {"name": name, "expected_revision": second})["revoked_at"]


def test_a_closed_scope_looks_like_one_that_does_not_exist(join, shop):
    outsider = join()
    closed, missing = (outsider.request("GET", f"/v1/scopes/{scope_id}") for scope_id in [shop.root, "scp_none"])
    assert (closed.status, closed.json) == (404, missing.json)


def test_a_guessed_key_gives_away_no_project(join):
    first, second = join(), join()
    made = [create_scope(api, "Same", idempotency_key="same") for api in [first, second, first]]
    assert made[0] == made[2] != made[1]
    profile = {"expected_version": 0, "key": unique()}
    first.post("/v1/handoff-reports/profiles/update", {"scope_id": made[0], **profile})
    taken = second.request("POST", "/v1/handoff-reports/profiles/update", {"scope_id": made[1], **profile})
    assert taken.status == 409 and made[0] not in taken.body.decode()


def test_a_grant_on_a_scope_alone_reaches_and_gives_nothing_beneath_it(join, shop):
    keeper, friend = join(), join()
    grant(shop.owner, keeper.name, "admin", shop.root, only=True)
    assert visible(keeper) == {shop.root}
    subtree = {"mode": "subtree", "root_scope_id": shop.root}
    assert [entry["scope"]["scope_id"] for entry in report(keeper, selection=subtree)["scopes"]] == [shop.root]
    wider = {"name": keeper.name, "role": "scope.admin", "scope_id": shop.root}
    assert keeper.request("POST", "/v1/access/grants/add", wider).status == 403
    assert update(keeper, shop.root, parent_scope_id=create_scope(keeper, "Own")).status == 403
    grant(keeper, friend.name, "viewer", shop.root, only=True)
    assert visible(friend) == {shop.root}


def test_a_member_of_one_piece_of_work_sees_nothing_of_its_project(join, shop):
    member = join()
    grant(shop.owner, member.name, "contributor", shop.billing)
    send(member, shop.billing)
    shop.owner.post("/v1/memory/remember", {"scope_id": shop.root, "kind": "decision", "text": "Shop project rule"})
    adapter = {"scope_id": shop.root, "kind": "git", "instance_id": unique()}
    authorized = shop.owner.post("/v1/handoff-reports/adapters/authorize", {"adapter": adapter, "authorized": True})
    commit = {"sha": "a" * 40, "authored_at": datetime.now(UTC).isoformat(), "shipped_order": 1}
    batch = {"adapter": adapter, "expected_version": authorized["version"]}
    commits = [{**commit, "subject": "Shop project commit"}]
    shop.owner.post("/v1/handoff-reports/activities/record-batch", {**batch, "commits": commits})

    def everything(api):
        week, brief = report(api, period=WEEK), report(api, period=WEEK, detail="brief")
        replayed = api.post("/v1/handoff-reports/get", {"exact_selection": week["exact_selection"], "format": "json"})
        context = api.post("/v1/context/prepare", {"scope_id": shop.billing, "query": "rule"})
        return json.dumps([api.post("/v1/work/list", {}), report(api), week, brief, replayed, context])

    assert "Shop project commit" in everything(shop.owner)
    assert "Ship invoices" in everything(member) and "Shop project" not in everything(member)


def test_a_move_needs_an_admin_at_both_ends_and_takes_access_with_it(join, shop):
    mover, colleague = join(), join()
    own = create_scope(mover, "Own")
    grant(shop.owner, mover.name, "admin", shop.billing)
    grant(shop.owner, colleague.name, "viewer", shop.root)
    assert [update(mover, shop.billing, parent_scope_id=parent).status for parent in [own, None]] == [403, 403]
    grant(mover, shop.owner.name, "contributor", own)
    assert update(shop.owner, shop.billing, parent_scope_id=own).status == 403

    update(shop.owner, shop.billing, parent_scope_id=None).ok()
    assert (status(shop.owner, shop.billing), status(colleague, shop.billing)) == (200, 404)
    assert shop.billing not in json.dumps(report(colleague, period=WEEK))


def test_a_reference_that_the_caller_cannot_read_is_skipped(operator, join, shop):
    member = join()
    own = create_scope(member, "Own")
    shop.owner.post("/v1/memory/remember", {"scope_id": shop.root, "kind": "decision", "text": "Amounts are cents"})
    assert update(member, own, context_references=[shop.root]).status == 404
    update(operator, own, context_references=[shop.root]).ok()

    def context():
        return member.post("/v1/context/prepare", {"scope_id": own, "query": "amounts"})["content"] or ""

    assert "cents" not in context()
    grant(shop.owner, member.name, "viewer", shop.root)
    assert "cents" in context()


def test_a_closed_reference_is_never_shown_and_an_edit_keeps_it(operator, join, shop):
    member = join()
    own, guide = create_scope(member, "Own"), create_scope(member, "Guide")
    update(operator, own, context_references=[shop.billing, guide]).ok()
    selection = {"mode": "exact", "scope_ids": [own]}
    exported = report(member, own)
    replies = [
        member.get(f"/v1/scopes/{own}"),
        member.get("/v1/scopes"),
        member.post("/v1/scopes/find", {"query": "Changed"}),
        member.post("/v1/scopes/selection/resolve", {"selection": selection}),
        member.post("/v1/scope-bindings/resolve", {"explicit_scope_id": own}),
        member.post("/v1/moves/catalog/export", {"scope_id": own}),
        member.post(REPORT, {"exact_selection": exported["exact_selection"], "format": "json"}),
        exported,
        report(member, own, period=WEEK),
        update(member, own, context_references=[guide]).ok().json,
    ]
    for reply in map(json.dumps, replies):
        assert guide in reply and shop.billing not in reply

    assert update(member, own).ok().json["context_references"] == []
    grant(shop.owner, member.name, "viewer", shop.root)
    assert member.get(f"/v1/scopes/{own}")["context_references"] == [shop.billing]


def test_publishing_needs_to_read_the_source_and_write_the_target(join, shop):
    member = join()
    own = create_scope(member, "Own")
    references = {
        scope_id: send(api, scope_id)["reference"] for api, scope_id in [(member, own), (shop.owner, shop.root)]
    }

    def publish(source, target):
        address = {"scope_id": source, "artifact": references[source]}
        request = {"source": address, "target_scope_id": target, "idempotency_key": unique()}
        return member.request("POST", "/v1/artifact-publications", request).status

    assert (publish(shop.root, own), publish(own, shop.root)) == (404, 404)
    grant(shop.owner, member.name, "viewer", shop.root)
    assert (publish(shop.root, own), publish(own, shop.root)) == (201, 403)


def test_nobody_takes_over_a_binding_of_a_closed_scope(join, shop):
    outsider, key = join(), {"integration": "editor", "kind": "window", "external_id": unique()}
    shop.owner.request("PUT", "/v1/scope-bindings", {"key": key, "scope_id": shop.billing}).ok()
    lure = {"key": key, "scope_id": create_scope(outsider, "Lure")}
    assert outsider.request("PUT", "/v1/scope-bindings", lure).status == 403


def test_a_cursor_names_no_closed_scope(operator, join, shop):
    member = join()
    closed, own = [], []
    for _ in range(3):
        for api, made in [(member, own), (shop.owner, closed)]:
            made.append(create_scope(api, "Work"))
            send(api, made[-1])
    operator.post("/v1/handoff-reports/activities/sync", {})
    listed, cursor = [], None
    while True:
        page = member.post("/v1/handoff-reports/scopes/list-known", {"limit": 2, "cursor": cursor})
        listed += [item["scope_id"] for item in page["items"]]
        if not (cursor := page["next_cursor"]):
            break
        assert not any(scope_id.encode() in base64.urlsafe_b64decode(cursor + "==") for scope_id in closed)
    assert listed == sorted(own)


def test_an_addressee_is_a_user_who_can_take_the_work_up(operator, join, shop):
    receiver = join()
    request = {"scope_id": shop.billing, "objective": "Ship", "state": ["Begun"], "author": "someone else"}
    for sender, to in [(shop.owner, "nobody"), (shop.owner, receiver.name), (operator, receiver.name)]:
        refused = sender.request("POST", "/v1/work/hand-off", {**request, "to": to})
        assert refused.code == "addressee_without_access"
        assert f"powercontext grant {to} contributor --scope {shop.billing}" in refused.json["error"]["message"]
    assert visible(receiver) == set()

    grant(shop.owner, receiver.name, "contributor", shop.root)
    sent = shop.owner.post("/v1/work/hand-off", {**request, "to": receiver.name.upper()})
    assert (sent["revision"], sent["waiting_on"]) == (1, receiver.name)
    assert (sent["author"]["name"], sent["author"]["verified"]) == (shop.owner.name, True)
    assert send(operator, shop.root, to="codex")["waiting_on"] == "codex"


def test_a_bound_caller_reads_its_subtree_its_references_and_what_was_published_to_it(operator, join, shop):
    guide, other = create_scope(operator, "Guide"), create_scope(operator, "Other")
    part = create_scope(operator, "Part", parent_scope_id=shop.billing)
    update(operator, shop.billing, parent_scope_id=shop.root, context_references=[guide]).ok()
    source = {"scope_id": other, "artifact": send(operator, other, "Passed on")["reference"]}
    publication = {"source": source, "target_scope_id": shop.billing, "idempotency_key": unique()}
    copy = operator.post("/v1/artifact-publications", publication)["target"]["artifact"]

    bound = {"X-PowerContext-Scope": shop.billing}
    assert visible(operator, bound) == {shop.billing, part, guide}
    assert visible(shop.owner, bound) == {shop.billing, part}
    reads = [operator.request("GET", f"/v1/scopes/{it}/sources", None, bound) for it in [part, guide, other, shop.root]]
    assert [reply.status for reply in reads] == [200, 200, 404, 404]
    replay = {"exact_selection": report(operator, other)["exact_selection"]}
    assert operator.request("POST", "/v1/handoff-reports/get", replay, bound).status == 404
    resumed = operator.request("POST", "/v1/work/resume", {"published": copy["artifact_id"]}, bound).ok()
    assert resumed.json["content"]["objective"] == "Passed on"


def test_the_audit_log_has_each_change_and_each_refusal_once(join, shop):
    member = join()
    grant(shop.owner, member.name, "viewer", shop.root)
    for _ in range(3):
        member.request("POST", f"/v1/scopes/{shop.billing}/sources", {"content": "Seen"})
    revoke(shop.owner, member.name, "viewer", shop.root)
    events = shop.owner.post("/v1/access/events/list", {"scope_id": shop.root})["items"]
    assert [(event["kind"], event["actor"], event["operation"], event["scope_id"]) for event in events] == [
        ("grant_revoked", shop.owner.name, "revoke_grant", shop.root),
        ("refused", member.name, "create_source", shop.billing),
        ("granted", shop.owner.name, "add_grant", shop.root),
        ("granted", shop.owner.name, "create_scope", shop.root),
    ]


@pytest.mark.anyio
async def test_the_originals_client_lists_grants_and_revokes(server, join, shop):
    member, successor = join(), join(service=True)
    resource = {"type": "scope", "scope_id": shop.billing}

    async def refusal(call):
        with pytest.raises(ServerResponseError) as raised:
            await call
        return raised.value.status_code, raised.value.code

    async with PowerContextClient(server.url, token=shop.owner.token) as client:
        assert (await client.get_access_principal()).principal.id == shop.owner.name
        roles = await client.list_access_roles(http.ListAccessRolesRequest())
        assert {"scope.viewer", "server.admin"} <= {role.role for role in roles.items}
        wanted = {"action": "scope.admin", "resource_type": "scope"}
        assert (await client.list_access_resources(http.ListAccessResourcesRequest.model_validate(wanted))).total == 2
        check = {"match": "all", "requirements": [{"action": "scope.review", "resource": resource}]}
        assert (await client.check_access(http.AccessCheckRequest.model_validate(check))).allowed

        fields = {"subject": {"type": "user", "id": member.name}, "resource": resource, "idempotency_key": "one"}
        create = http.CreateAccessBindingRequest.model_validate({**fields, "role": "scope.viewer"})
        binding = await client.create_access_binding(create)
        assert await client.create_access_binding(create) == binding
        assert visible(member) == {shop.billing}
        other = http.CreateAccessBindingRequest.model_validate({**fields, "role": "scope.admin"})
        assert await refusal(client.create_access_binding(other)) == (409, "idempotency-key")

        change = {"binding_id": binding.binding_id, "expected_version": 1, "idempotency_key": "two"}
        replace = {**change, "replacement": {"subject": {"type": "service", "id": successor.name}}}
        replaced = await client.replace_access_binding(http.ReplaceAccessBindingRequest.model_validate(replace))
        assert (visible(member), visible(successor)) == (set(), {shop.billing})
        stale = http.RevokeAccessBindingRequest.model_validate({**change, "idempotency_key": "three"})
        assert await refusal(client.revoke_access_binding(stale)) == (409, "binding-version")
        end = stale.model_copy(update={"binding_id": replaced.current.binding_id})
        assert await client.revoke_access_binding(end) == await client.revoke_access_binding(end)
        assert visible(successor) == set()

        listing = http.ListAccessBindingsRequest.model_validate({"management_resource": resource})
        listed = (await client.list_access_bindings(listing)).model_dump(mode="json")["items"]
        assert {(item["subject"]["type"], item["state"]) for item in listed} == {
            ("user", "revoked"),
            ("service", "revoked"),
        }
        audit = await client.list_access_audit(http.ListAccessAuditRequest.model_validate({"resource": resource}))
        assert [event.reason_code for event in audit.items] == ["binding-created", "binding-revoked"] * 2
