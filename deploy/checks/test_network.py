"""Evaluates the NetworkPolicies as a cluster would, for every pair of pods."""

import re
from itertools import product

import pytest

from checks.render import manifests, of_kind
from support import CALLS, STORES

# A place is a namespace's labels and a pod's. These stand for everything that is not ours.
OUTSIDE = {
    "client": ({"powercontext-client": "true"}, {}),
    "stranger": ({"kubernetes.io/metadata.name": "other"}, {"app.kubernetes.io/name": "gateway"}),
    "dns": ({"kubernetes.io/metadata.name": "kube-system"}, {}),
    "node-local dns": ({}, {}),
}
OURS = {"kubernetes.io/metadata.name": "powercontext"}


@pytest.fixture(scope="module")
def objects(tmp_path_factory):
    return manifests(tmp_path_factory.mktemp("network"), components=False)


def selects(selector, labels):
    expressions = selector.get("matchExpressions", [])
    assert all(expression["operator"] == "In" for expression in expressions)
    return selector.get("matchLabels", {}).items() <= labels.items() and all(
        labels.get(expression["key"]) in expression["values"] for expression in expressions
    )


def is_peer(peer, namespace, pod):
    assert "ipBlock" not in peer
    within = selects(peer["namespaceSelector"], namespace) if "namespaceSelector" in peer else namespace == OURS
    return within and selects(peer.get("podSelector", {}), pod)


def permits(policies, direction, here, there, port):
    side = {"Ingress": "from", "Egress": "to"}[direction]
    applying = [
        policy
        for policy in policies
        if here[0] == OURS and direction in policy["policyTypes"] and selects(policy["podSelector"], here[1])
    ]
    return not applying or any(
        (not rule.get("ports") or port in [entry["port"] for entry in rule["ports"]])
        and (not rule.get(side) or any(is_peer(peer, *there) for peer in rule[side]))
        for policy in applying
        for rule in policy.get(direction.lower(), [])
    )


def test_the_policies_allow_exactly_the_call_graph(objects):
    policies = [policy["spec"] for policy in of_kind(objects, "NetworkPolicy").values()]
    pods = {
        name: (OURS, workload["spec"]["template"]["metadata"]["labels"])
        for name, workload in of_kind(objects, "Deployment", "Job").items()
    }
    places = pods | OUTSIDE
    allowed = {
        (caller, callee, port)
        for caller, callee, port in product(places, places, [53, 443, 2881, 8000])
        if (caller in pods or callee in pods)
        and permits(policies, "Egress", places[caller], places[callee], port)
        and permits(policies, "Ingress", places[callee], places[caller], port)
    }
    assert allowed == {
        ("client", "gateway", 8000),
        *((caller, callee, 8000) for caller in CALLS for callee in CALLS[caller]),
        *((pod, anywhere, 53) for pod in pods for anywhere in OUTSIDE),
        *((pod, anywhere, 2881) for pod in [*STORES, "migrate"] for anywhere in OUTSIDE),
    }


def test_each_service_is_given_the_headless_names_of_those_that_it_calls(objects):
    services = of_kind(objects, "Service")
    for name, deployment in of_kind(objects, "Deployment").items():
        template = deployment["spec"]["template"]
        hosts = re.findall(r"://([a-z-]+):8000", " ".join(template["spec"]["containers"][0]["args"]))
        assert hosts == CALLS[name]
        assert all(services[host]["spec"]["clusterIP"] == "None" for host in hosts)
        assert services[name]["spec"]["selector"] == template["metadata"]["labels"]
