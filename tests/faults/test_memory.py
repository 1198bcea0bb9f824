"""The worst mix of clients that the limits allow, on processes that may take no more memory than their pods.

The kernel enforces each limit as RLIMIT_DATA, which needs no privilege. It counts all private memory, touched or not,
so it is stricter than a pod's limit in all but socket buffers. A process that reaches it aborts.
"""

import resource
import select
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest
import yaml

from faults.committers import Committers
from support import CALLS, create_scope, current_work, hand_off, unique, wait_until
from support.work import REPORT, report_request

MANIFESTS = Path(__file__).parents[2] / "deploy" / "kubernetes" / "services"
MIB = 2**20
UPLOADS, HUGE_UPLOADS, STALLED_READERS, IDLE_CONNECTIONS = 128, 16, 120, 1030


def memory_limit(service):
    deployment = next(yaml.safe_load_all((MANIFESTS / f"{service}.yaml").read_text()))
    limit = deployment["spec"]["template"]["spec"]["containers"][0]["resources"]["limits"]["memory"]
    return int(limit[:-2]) * {"Mi": MIB, "Gi": 1024 * MIB}[limit[-2:]]


@pytest.fixture
def many_files():
    """For this process, and the servers that it starts."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 4096), hard))


def large_report(api):
    """The request for a report of about 8 MiB."""
    scope_ids = [create_scope(api, "Wordy") for _ in range(16)]
    for scope_id in scope_ids:
        hand_off(api, scope_id, current_work("Say much", *(unique() * 330 for _ in range(64))))
    message = api.message("POST", REPORT, report_request(*scope_ids))
    assert len(api.send(message).ok().body) > 7 * MIB
    return message


def uploads(api):
    """Bodies just under the limits on their size. A list of zeros is many times larger once it is parsed."""
    scope_id = create_scope(api, "Uploads")
    zeros = b'{"content":[%s]}' % b",".join([b"0"] * (MIB // 2 - 100))
    huge = {"scope_id": scope_id, "source_id": "huge", "content": "x" * (15 * MIB)}
    return [
        *[api.message("POST", f"/v1/scopes/{scope_id}/sources", zeros)] * UPLOADS,
        *[api.message("POST", "/v1/sources/content", huge)] * HUGE_UPLOADS,
    ]


def test_uploads_stalled_readers_and_idle_connections_kill_nothing_and_commits_go_on(many_files, split):
    for service in CALLS:
        resource.prlimit(split[service][0].child.pid, resource.RLIMIT_DATA, (memory_limit(service),) * 2)
    (gateway,) = split["gateway"]
    with split.client() as api:
        report, bodies = large_report(api), uploads(api)

    def upload(message):
        # A server may refuse a body, and hang up, before it has all been sent.
        with suppress(ConnectionError), split.client(timeout=120) as client:
            return client.send(message).status

    with Committers(split) as committers, ExitStack() as stack, ThreadPoolExecutor(len(bodies)) as pool:

        def connect():
            link = stack.enter_context(socket.socket())
            link.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
            link.connect((gateway.host, gateway.port))
            return link

        for _ in range(IDLE_CONNECTIONS):
            connect()
        readers = select.poll()
        for _ in range(STALLED_READERS):
            reader = connect()
            reader.sendall(report)
            readers.register(reader, select.POLLIN)
        statuses = pool.map(upload, bodies)
        committers.make_progress()
        assert set(statuses) <= {201, 413, 422, 503, None}
        wait_until(lambda: len(readers.poll(0)) == STALLED_READERS, "every reader to be answered or refused", 120)
        committers.make_progress()
        assert gateway.probe("/health/ready") == 200

    for service in CALLS:
        assert split[service][0].child.poll() is None, split[service][0].log()[-2000:]
        print(f"{service}: {split[service][0].peak_memory() // MIB} MiB at most")
