"""A real kube-apiserver judges the manifests. It has no node, so no pod runs."""

import ssl
from functools import partial

import pytest
import trustme
import yaml

from checks.render import TOKEN, manifests, of_kind, tool
from support import Process, environment, free_port


@pytest.fixture(scope="module")
def kubectl(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    authority = trustme.CA()
    authority.cert_pem.write_to_path(folder / "ca.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(folder / "server.pem")
    authority.private_key_pem.write_to_path(folder / "accounts.pem")
    (folder / "tokens.csv").write_text(f"{TOKEN},admin,admin,system:masters\n")

    store_port, port = free_port(), free_port()
    store, peer = f"http://127.0.0.1:{store_port}", f"http://127.0.0.1:{free_port()}"
    etcd_flags = f"""--listen-client-urls={store} --advertise-client-urls={store} --listen-peer-urls={peer}
        --initial-advertise-peer-urls={peer} --initial-cluster=default={peer}"""
    # No controller runs to make the default service account.
    server_flags = f"""--etcd-servers={store} --bind-address=127.0.0.1 --secure-port={port}
        --advertise-address=127.0.0.1 --endpoint-reconciler-type=none --service-cluster-ip-range=10.96.0.0/24
        --tls-cert-file=server.pem --tls-private-key-file=server.pem --token-auth-file=tokens.csv
        --service-account-issuer=https://127.0.0.1 --service-account-key-file=accounts.pem
        --service-account-signing-key-file=accounts.pem --disable-admission-plugins=ServiceAccount"""
    etcd = Process(["etcd", *etcd_flags.split()], environment(folder), folder, store_port)
    server = Process(["kube-apiserver", *server_flags.split()], environment(folder), folder, port)
    server.token, server.tls = TOKEN, ssl.create_default_context(cafile=folder / "ca.pem")
    etcd.ready_path, server.ready_path = "/health", "/readyz"
    with etcd, server:
        access = [f"--server={server.url}", f"--certificate-authority={folder}/ca.pem", f"--token={TOKEN}"]
        yield partial(tool, folder, "kubectl", *access, "--warnings-as-errors")


@pytest.mark.parametrize("components", [False, True])
def test_the_restricted_level_admits_every_object_and_pod(kubectl, tmp_path, components):
    objects = manifests(tmp_path, components)
    kubectl("apply", "--validate=strict", "--filename=-", stdin=yaml.safe_dump_all(objects))

    # The level is enforced on pods; a Deployment gets only a warning.
    create = partial(kubectl, "create", "--namespace=powercontext", "--dry-run=server", "--filename=-")
    workloads = of_kind(objects, "Deployment", "Job")
    assert len(workloads) == 7
    for name, workload in workloads.items():
        pod = {"apiVersion": "v1", "kind": "Pod", **workload["spec"]["template"]}
        pod["metadata"]["name"] = name
        create(stdin=yaml.safe_dump(pod))
    del pod["spec"]["securityContext"]
    with pytest.raises(RuntimeError, match='violates PodSecurity "restricted'):
        create(stdin=yaml.safe_dump(pod))
    kubectl("delete", "--namespace=powercontext", "job/migrate")
