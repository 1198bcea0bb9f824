"""A write that holds a well-known kind of credential is refused. Every value here is made up as the test runs."""

import random
import string
import subprocess
from pathlib import Path

import pytest

from support import Client, Json, Reply, Split, create_scope, unique

from .agent import over_http, over_stdio

ALLOW = {"X-PowerContext-Allow-Secret": "true"}
RANDOM = random.Random(1)


def noise(length: int, alphabet: str = string.ascii_letters + string.digits) -> str:
    return "".join(RANDOM.choices(alphabet, k=length))


def hexadecimal(length: int) -> str:
    return noise(length, "0123456789abcdef")


KEY_TITLE = "OPENSSH PRIVATE KEY"
CREDENTIALS = {
    "github": f"ghp_{noise(36)}",
    "github, fine-grained": f"github_pat_{noise(22)}_{noise(59)}",
    "gitlab": f"glpat-{noise(20)}",
    "slack": f"xoxb-{noise(12, string.digits)}-{noise(12, string.digits)}-{noise(24)}",
    "slack webhook": f"https://hooks.slack.com/services/T{noise(8)}/B{noise(8)}/{noise(24)}",
    "aws id": f"AKIA{noise(16, string.ascii_uppercase + '234567')}",
    "aws secret": f'AWS_SECRET_ACCESS_KEY="{noise(20)}/{noise(19)}"',
    "azure": f"AccountName=shop;AccountKey={noise(86)}==",
    "google": f"AIza{noise(35)}",
    "anthropic": f"sk-ant-api03-{noise(93)}AA",
    "openai": f"sk-proj-{noise(48)}",
    "stripe": f"sk_live_{noise(24)}",
    "hugging face": f"hf_{noise(34, string.ascii_letters)}",
    "npm": f"npm_{noise(36)}",
    "pypi": f"pypi-AgEIcHlwaS5vcmc{noise(60)}",
    "docker": f"dckr_pat_{noise(27)}",
    "sendgrid": f"SG.{noise(22)}.{noise(43)}",
    "shopify": f"shpat_{hexadecimal(32)}",
    "digitalocean": f"dop_v1_{hexadecimal(64)}",
    "vault": f"hvs.{noise(90)}",
    "telegram": f"{noise(10, string.digits)}:AA{noise(33)}",
    "jwt": f"eyJ{noise(33)}.eyJ{noise(60)}.{noise(43)}",
    "bearer": f"Authorization: Bearer {noise(40)}",
    "url": f"postgres://shop:{noise(14)}@db.example/shop",
    "private key": f"-----BEGIN {KEY_TITLE}-----\n{noise(70)}\n{noise(70)}\n-----END {KEY_TITLE}-----",
    "our own": f"pctx_{noise(52, '0123456789abcdefghjkmnpqrstvwxyz')}",
}
TOKEN = CREDENTIALS["github"]
HARMLESS = [
    f"Commit {hexadecimal(40)} has the digest sha256:{hexadecimal(64)}",
    "Request 3f2b8c1e-7d4a-4e9b-8a55-0c6d1f2e3a4b failed",
    noise(20_000, string.ascii_letters + string.digits + "+/"),
    "mysql://USER:PASSWORD@HOST/db, redis://:${REDIS_PASSWORD}@cache and https://me:<token>@host/",
    "postgres://postgres:postgres@localhost, ssh://git@host:22/r.git and http://host:8000/?by=me@example.org",
    f"ghp_{'x' * 36}, AKIA{'IOSFODNN7'}EXAMPLE and Authorization: Bearer $POWERCONTEXT_TOKEN",
    "The branch sk-1234-rewrite-the-importer-for-large-files reads npm_config_registry",
    f"The file must begin with -----BEGIN {KEY_TITLE}----- and hold no passphrase",
]


def remember(api: Client, scope_id: str, text: str, headers: dict[str, str] | None = None) -> Reply:
    return api.request("POST", "/v1/memory/remember", {"scope_id": scope_id, "kind": "note", "text": text}, headers)


def refused_field(reply: Reply) -> Json:
    assert (reply.status, reply.code) == (422, "secret_detected")
    return reply.json["error"]["details"]["field"]


@pytest.mark.parametrize("kind", CREDENTIALS)
def test_a_credential_is_refused_by_its_field_and_never_echoed(server, kind):
    credential = CREDENTIALS[kind]
    with server.client() as api:
        work = {"scope_id": create_scope(api, kind), "objective": "Deploy", "state": ["Built", f"Use {credential}."]}
        reply = api.request("POST", "/v1/work/hand-off", work)
    assert refused_field(reply) == "state[1].text"
    middle = credential[len(credential) // 2 :][:12]
    assert middle not in reply.body.decode() + server.log()


def test_hashes_test_data_placeholders_and_our_own_history_are_stored(server):
    log = subprocess.run(["git", "log", "-z", "--format=%B"], cwd=Path(__file__).parent, capture_output=True, text=True)
    with server.client() as api:
        scope_id = create_scope(api, "Harmless")
        for text in HARMLESS + [message for message in log.stdout.split("\0") if message.strip()]:
            assert remember(api, scope_id, text).status == 200, text


def test_every_service_refuses_and_takes_the_header_from_another_process(tmp_path):
    with Split(tmp_path, {}) as split, split.client() as api:
        scope_id = create_scope(api, "Shop")
        reference = {"kind": "database", "value": CREDENTIALS["url"]}
        scope = {"title": "T", "summary": "S", "idempotency_key": unique(), "external_references": [reference]}
        event = {"scope_id": scope_id, "source": "other", "source_event_id": "one", "time_basis": "first_seen"}
        writes = {
            "external_references[0].value": ("/v1/scopes", scope),
            "content": (f"/v1/scopes/{scope_id}/sources", {"content": {"log": [f"Output:\n{TOKEN}"]}}),
            "title": ("/v1/handoff-reports/activities/record", {**event, "title": TOKEN}),
        }
        for field, (path, body) in writes.items():
            assert refused_field(api.request("POST", path, body)) == field
            api.request("POST", path, body, ALLOW).ok()
        # A read stores nothing.
        api.post("/v1/context/prepare", {"scope_id": scope_id, "query": TOKEN})


def test_the_command_line_names_the_way_to_store_it_anyway(either):
    either.run("init")
    refusal = either.run("remember", TOKEN, status=1)
    assert "--allow-secret" in refusal.stderr
    assert TOKEN not in refusal.stdout + refusal.stderr
    either.run("remember", TOKEN, "--allow-secret")
    assert TOKEN in either.text("context", TOKEN)


@pytest.mark.anyio
async def test_both_mcp_servers_refuse(project, server):
    async with over_stdio(project) as agent:
        assert (await agent.error("remember", text=TOKEN))["code"] == "secret_detected"
    with server.client() as api:
        scope_id = create_scope(api, "Agent")
    async with over_http(server) as agent:
        error = await agent.error("capture_content_source", scope_id=scope_id, source_id="log", content=TOKEN)
        assert error["code"] == "secret_detected"
