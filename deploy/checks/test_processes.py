"""Runs each container's arguments and environment as a process, with only addresses and mounts rewritten."""

import base64
import re
import ssl
from contextlib import ExitStack

import pymysql
import pytest
import trustme

from checks.render import METRICS_TOKEN, PASSWORD, ROOT, TOKEN, compose, manifests, of_kind, tool
from faults.collector import Collector
from support import (
    CALLS,
    STORES,
    Engine,
    Process,
    binary,
    create_scope,
    current_work,
    environment,
    free_port,
    hand_off,
    report,
)


@pytest.fixture(scope="module")
def socket(tmp_path_factory):
    """An engine with the users that deploy/databases makes from the compose file's environment."""
    folder = tmp_path_factory.mktemp("databases")
    sql = tool(folder, ROOT / "deploy" / "databases", env=compose(folder)["services"]["databases"]["environment"])
    with Engine() as engine:
        with pymysql.connect(unix_socket=str(engine.socket), user="root") as root:
            for statement in sql.splitlines():
                root.cursor().execute(statement)
        yield engine.socket


def from_kubernetes(objects):
    values = {name: item["data"] for name, item in of_kind(objects, "ConfigMap", "Secret").items()}
    for name, workload in of_kind(objects, "Deployment", "Job").items():
        (container,) = workload["spec"]["template"]["spec"]["containers"]
        env = {}
        for source in container.get("envFrom", []):
            env |= values[source["configMapRef"]["name"]]
        for variable in container["env"]:
            secret = variable["valueFrom"]["secretKeyRef"]
            if secret.get("optional") and secret["key"] not in values[secret["name"]]:
                continue
            env[variable["name"]] = base64.b64decode(values[secret["name"]][secret["key"]]).decode()
        probes = [probe["httpGet"] for key, probe in container.items() if key.endswith("Probe")]
        assert all(probe.get("scheme", "HTTP").lower() == env["SCHEME"] for probe in probes)
        args = [re.sub(r"\$\((\w+)\)", lambda found, env=env: env[found[1]], word) for word in container["args"]]
        yield name, args, env, [probe["path"] for probe in probes]


def from_compose(config):
    for name, service in config["services"].items():
        if service["image"].startswith("powercontext:"):
            yield name, service["command"], service["environment"], []


@pytest.mark.parametrize("source", ["kubernetes", "kubernetes with components", "compose"])
def test_the_containers_migrate_start_and_serve_a_report(socket, tmp_path, source):
    secure = source == "kubernetes"
    if source == "compose":
        containers = from_compose(compose(tmp_path))
    else:
        containers = from_kubernetes(manifests(tmp_path, components="components" in source))
    ports = {name: free_port() for name in CALLS}
    authority = trustme.CA()
    certificate = authority.issue_cert("127.0.0.1")
    authority.cert_pem.write_to_path(tmp_path / "ca.crt")
    certificate.cert_chain_pems[0].write_to_path(tmp_path / "tls.crt")
    certificate.private_key_pem.write_to_path(tmp_path / "tls.key")

    with ExitStack() as stack:
        collector = stack.enter_context(Collector())

        def local(text):
            # The single-node engine has no tenants.
            text = re.sub(r"@app(:.*)@oceanbase:2881(/\w+)", rf"\1@localhost\2?socket={socket}", text)
            text = re.sub(r"http://[\w.-]+:4318", collector.url, text)
            text = re.sub(r"//([a-z-]+):8000", lambda found: f"//127.0.0.1:{ports[found[1]]}", text)
            return re.sub("^/tls/", f"{tmp_path}/", text).replace("0.0.0.0", "127.0.0.1")

        servers = {}
        for name, args, env, probes in containers:
            command, env = [binary(), *map(local, args)], {key: local(value) for key, value in env.items()}
            if name == "migrate":
                tool(tmp_path, *command, env=env)
                continue
            env |= {**environment(tmp_path), "POWERCONTEXT_PORT": str(ports[name])}
            server = Process(command, env, tmp_path, ports[name])
            server.tls = ssl.create_default_context(cafile=tmp_path / "ca.crt") if secure else None
            stack.callback(server.kill)
            servers[name] = server, probes

        assert servers.keys() == CALLS.keys()
        for name in CALLS:
            server, probes = servers[name]
            server.start()
            assert all(server.probe(path) == 200 for path in probes)
        gateway, _ = servers["gateway"]
        assert gateway.probe("/v1/scopes") == 401
        if source != "compose":
            for server, _ in servers.values():
                server.token = METRICS_TOKEN
                assert server.probe("/metrics") == 200
            assert gateway.probe("/v1/scopes") == 401
        gateway.token = TOKEN
        with gateway.client() as api:
            scope_id = create_scope(api, "Deployed")
            hand_off(api, scope_id, current_work("Serve from the manifests"))
            assert report(api, scope_id)["scopes"][0]["content"]["objective"] == "Serve from the manifests"
        # The containers' file systems are read-only.
        assert not (tmp_path / "data").exists()


@pytest.mark.parametrize("service", STORES)
def test_a_service_s_user_reaches_its_own_database_only(socket, service):
    user = service.replace("-", "_")
    with pymysql.connect(unix_socket=str(socket), user=user, password=PASSWORD, database=user) as connection:
        for other in {name.replace("-", "_") for name in STORES} - {user}:
            with pytest.raises(pymysql.OperationalError, match="denied"):
                connection.select_db(other)
