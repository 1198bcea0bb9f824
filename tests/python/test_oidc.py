"""Tokens from a real OpenID Connect provider."""

import base64
import hmac
import json

import pytest

from support import Client, Server, create_scope, wait_until
from support.issuer import Issuer
from support.team import grant, send

AUDIENCE = "urn:powercontext"


@pytest.fixture
def issuer(request, tmp_path):
    with Issuer(tmp_path / "issuer", getattr(request, "param", "RS256")) as running:
        yield running


@pytest.fixture
def server(issuer, tmp_path):
    flags = ["--oidc-issuer", issuer.url, "--oidc-audience", AUDIENCE]
    with Server(tmp_path / "server", *flags, token="operator") as running:
        yield running


def name_of(server, token):
    """Who the server takes the caller for, or the status of its refusal."""
    with Client(server.url, token) as api:
        reply = api.request("GET", "/v1/access/whoami")
    return reply.json["name"] if reply.status == 200 else reply.status


def encoded(content):
    return base64.urlsafe_b64encode(content).rstrip(b"=").decode()


def changed(part, **fields):
    return encoded(json.dumps({**json.loads(base64.urlsafe_b64decode(part + "==")), **fields}).encode())


@pytest.mark.parametrize("issuer", ["RS256", "PS256", "ES256", "EdDSA"], indirect=True)
def test_a_token_works_also_after_the_key_rotates(issuer, server):
    first = issuer.issue("member", AUDIENCE)
    assert name_of(server, first) == "member"
    issuer.kill()
    assert name_of(server, first) == "member"
    issuer.start()
    assert name_of(server, issuer.issue("member", AUDIENCE)) == "member"
    assert name_of(server, first) == 401


def test_an_expired_unsigned_forged_or_foreign_token_does_not(issuer, server, tmp_path):
    header, claims, signature = issuer.issue("member", AUDIENCE).split(".")
    with issuer.client() as api:
        public = base64.urlsafe_b64decode(api.get("/jwks")["keys"][0]["n"] + "==")
    symmetric = f"{changed(header, alg='HS256')}.{claims}"
    with Issuer(tmp_path / "other") as other:
        wrong = {
            "unsigned": f"{changed(header, alg='none')}.{claims}.",
            "without its signature": f"{header}.{claims}.",
            "for another name": f"{header}.{changed(claims, sub='newcomer')}.{signature}",
            "signed with the public key": f"{symmetric}.{encoded(hmac.digest(public, symmetric.encode(), 'sha256'))}",
            "for another audience": issuer.issue("member", "urn:other"),
            "of another provider": other.issue("member", AUDIENCE),
        }
    assert {what: name_of(server, token) for what, token in wrong.items()} == dict.fromkeys(wrong, 401)
    with server.client() as operator:
        assert operator.post("/v1/access/users/list", {})["items"] == []
    brief = issuer.issue("brief", AUDIENCE)
    wait_until(lambda: name_of(server, brief) == 401, "the token to expire", every=0.2)


def test_someone_is_granted_before_their_first_call_and_can_be_revoked(issuer, server):
    token = issuer.issue("newcomer", AUDIENCE)
    with server.client() as operator, Client(server.url, token) as newcomer:
        scope_id = create_scope(operator, "Shop")
        grant(operator, "newcomer", "contributor", scope_id)
        assert send(newcomer, scope_id)["author"] == {"name": "newcomer", "agent": None, "verified": True}
        operator.post("/v1/access/users/revoke", {"name": "newcomer"})
    assert name_of(server, token) == 401


def test_a_provider_that_is_down_is_an_outage_and_no_wrong_token(issuer, server):
    token = issuer.issue("member", AUDIENCE)
    issuer.kill()
    assert name_of(server, token) == 503
