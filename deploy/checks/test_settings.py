"""Settings whose effect shows only in a real cluster or under Docker."""

import pytest

from checks.render import PASSWORD, ROOT, compose, manifests, of_kind, tool

# CoreDNS's cache as kubeadm sets it up, a caller's next look-up, and the default --request-timeout.
DNS_CACHE, LOOK_UP, REQUEST = 30, 5, 30


def test_a_pod_serves_until_its_callers_have_forgotten_it_and_is_not_killed_before_it_has_finished(tmp_path):
    objects = manifests(tmp_path, components=False)
    settings = {key: value for item in of_kind(objects, "ConfigMap").values() for key, value in item["data"].items()}
    drain = int(settings["POWERCONTEXT_DRAIN_DELAY"])
    assert drain > DNS_CACHE + LOOK_UP
    for deployment in of_kind(objects, "Deployment").values():
        assert deployment["spec"]["template"]["spec"]["terminationGracePeriodSeconds"] > drain + REQUEST


def test_compose_gives_oceanbase_what_it_needs_and_restarts_every_server(tmp_path):
    services = compose(tmp_path)["services"]
    assert services["oceanbase"]["ulimits"]["nofile"]["soft"] >= 20_000
    assert services["oceanbase"]["environment"]["OB_SERVER_IP"] == "127.0.0.1"
    assert {name for name, service in services.items() if "restart" not in service} == {"databases", "migrate"}


def test_the_databases_script_needs_only_a_posix_shell_and_every_password(tmp_path):
    script = ROOT / "deploy" / "databases"
    env = compose(tmp_path)["services"]["databases"]["environment"] | {"CONTINUITY_PASSWORD": f"\\{PASSWORD}"}
    assert "continuity IDENTIFIED BY '\\\\it''s-p@ss#word';" in tool(tmp_path, "sh", script, env=env)
    with pytest.raises(RuntimeError, match="HANDOFF_READ_PASSWORD"):
        tool(tmp_path, "sh", script, env=env | {"HANDOFF_READ_PASSWORD": ""})
