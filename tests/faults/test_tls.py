"""TLS for HTTP, for gRPC and to the database."""

import ssl
import subprocess

import grpc
import pymysql
import pytest
import trustme

from faults.link import Link
from support import Client, Engine, Server, Split, binary, create_scope, current_work, environment, hand_off, report
from support.rpc import Rpc


@pytest.fixture
def pki(tmp_path):
    """A certificate for 127.0.0.1, under the names that the engine's wallet needs, and an unrelated authority."""
    folder = tmp_path / "wallet"
    folder.mkdir()
    authority = trustme.CA()
    certificate = authority.issue_cert("127.0.0.1")
    authority.cert_pem.write_to_path(folder / "ca.pem")
    certificate.cert_chain_pems[0].write_to_path(folder / "server-cert.pem")
    certificate.private_key_pem.write_to_path(folder / "server-key.pem")
    trustme.CA().cert_pem.write_to_path(folder / "stranger.pem")
    return folder


def serving(pki):
    return ["--tls-cert", pki / "server-cert.pem", "--tls-key", pki / "server-key.pem"]


def trusting(pki, server):
    server.tls = ssl.create_default_context(cafile=pki / "ca.pem")
    return server


def test_one_port_serves_http_and_grpc_over_tls_only(tmp_path, pki):
    with trusting(pki, Server(tmp_path, *serving(pki))) as server, server.client() as api:
        scope_id = create_scope(api, "Secure")
        with Rpc(server, (pki / "ca.pem").read_bytes()) as rpc:
            assert rpc.method("ScopeCatalog", "GetScope")(scope_id=scope_id).title == "Secure"
        with Client(f"http://127.0.0.1:{server.port}") as plain, pytest.raises(OSError):
            plain.get("/v1/scopes")
        with Rpc(server) as plain, pytest.raises(grpc.RpcError):
            plain.method("ScopeCatalog", "GetScope")

        def list_scopes(authority):
            command = [binary(), "--server-url", server.url, "--tls-ca", pki / authority, "scope", "list"]
            return subprocess.run(command, cwd=tmp_path, env=environment(tmp_path), capture_output=True, text=True)

        assert "Secure" in list_scopes("ca.pem").stdout
        assert list_scopes("stranger.pem").returncode == 1


def test_services_call_each_other_over_tls_and_verify_the_certificate(tmp_path, pki):
    env = {"POWERCONTEXT_TLS_CA": str(pki / "ca.pem")}
    split = Split(tmp_path, {}, flags=serving(pki), scheme="https", token="a-token", env=env)
    for server in split:
        trusting(pki, server)
    with split, split.client() as api:
        scope_id = create_scope(api, "Secure")
        hand_off(api, scope_id, current_work("Over TLS"))
        assert report(api, scope_id)["summary"]["continuable_count"] == 1

        doubter = trusting(pki, split.another("gateway", "--tls-ca", pki / "stranger.pem"))
        doubter.ready_path = "/health/live"
        with doubter, doubter.client() as other:
            reply = other.request("GET", f"/v1/scopes/{scope_id}")
            assert (reply.status, reply.code) == (503, "service_unavailable")


def test_the_database_link_uses_tls_and_verifies_the_certificate(tmp_path, pki):
    with Engine() as engine, Link(engine.socket) as link:

        def server(authority):
            url = f"mysql://root@127.0.0.1:{link.port}/secure?ssl-mode=verify_identity&ssl-ca={pki / authority}"
            return Server(tmp_path, "--continuity-database-url", url)

        with pytest.raises(RuntimeError, match="(?s)exited with 1:.*TLS"), server("ca.pem"):
            pass

        (engine.folder / "wallet").symlink_to(pki)
        with pymysql.connect(unix_socket=str(engine.socket), user="root") as root:
            root.cursor().execute("ALTER SYSTEM SET ssl_client_authentication = true")
        engine.kill()
        engine.start()

        with server("ca.pem") as secure, secure.client() as api:
            assert hand_off(api, create_scope(api, "Secure"), current_work("Over TLS"))["revision"] == 1
        with pytest.raises(RuntimeError, match="(?s)exited with 1:.*certificate"), server("stranger.pem"):
            pass
