"""The standard variables of the trace exporter."""

import pytest
import trustme

from faults.collector import Collector
from support import Server, create_scope, wait_until

PROTOCOLS = ["http/protobuf", "grpc"]


def exporting_to(collector, protocol="http/protobuf"):
    return {
        "OTEL_EXPORTER_OTLP_ENDPOINT": collector.grpc_url if protocol == "grpc" else collector.url,
        "OTEL_EXPORTER_OTLP_PROTOCOL": protocol,
        "OTEL_BSP_SCHEDULE_DELAY": "50",
    }


def services_seen(folder, collector, env):
    with Server(folder, env=env) as server, server.client() as api:
        create_scope(api, "Traced")
        # A process sends its last spans as it stops.
        assert server.stop() == 0
    assert "WARN" not in server.log() and "ERROR" not in server.log()
    return {name for name, _ in collector.spans}


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize("trust", ["OTEL_EXPORTER_OTLP_CERTIFICATE", "SSL_CERT_FILE"])
def test_spans_reach_a_collector_over_tls_compressed(tmp_path, protocol, trust):
    authority = trustme.CA()
    client = authority.issue_cert("client.example")
    env = {"OTEL_EXPORTER_OTLP_COMPRESSION": "gzip"}
    for name, pem in [
        (trust, authority.cert_pem),
        ("OTEL_EXPORTER_OTLP_CLIENT_CERTIFICATE", client.cert_chain_pems[0]),
        ("OTEL_EXPORTER_OTLP_CLIENT_KEY", client.private_key_pem),
    ]:
        pem.write_to_path(tmp_path / name)
        env[name] = str(tmp_path / name)
    with Collector(authority) as collector:
        assert services_seen(tmp_path, collector, exporting_to(collector, protocol) | env) == {"powercontext"}
    assert collector.http_encodings == (set() if protocol == "grpc" else {"gzip"})


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_failed_export_is_logged(tmp_path, protocol):
    with (
        Collector(trustme.CA()) as untrusted,
        Server(tmp_path, env=exporting_to(untrusted, protocol)) as server,
        server.client() as api,
    ):
        create_scope(api, "Untraced")
        wait_until(lambda: "ExportError" in server.log(), "the failure to be logged")
    assert untrusted.spans == []


@pytest.mark.parametrize(
    ("env", "names"),
    [
        ({"OTEL_TRACES_EXPORTER": "none"}, set()),
        ({"OTEL_RESOURCE_ATTRIBUTES": "team=a,service.name=second"}, {"second"}),
        ({"OTEL_RESOURCE_ATTRIBUTES": "service.name=second", "OTEL_SERVICE_NAME": "first"}, {"first"}),
    ],
)
def test_the_variables_name_the_service_or_switch_the_export_off(tmp_path, env, names):
    with Collector() as collector:
        assert services_seen(tmp_path, collector, exporting_to(collector) | env) == names


@pytest.mark.parametrize("name", ["OTEL_EXPORTER_OTLP_CERTIFICATE", "OTEL_EXPORTER_OTLP_PROTOCOL"])
def test_a_setting_that_cannot_be_used_is_named_at_start(tmp_path, name):
    with Collector() as collector, pytest.raises(RuntimeError, match=name):
        Server(tmp_path, env=exporting_to(collector) | {name: "nonsense"}).start()
