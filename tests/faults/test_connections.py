"""Connections that send nothing, read nothing, or come from another user of the machine."""

import os
import select
import socket
import subprocess

from faults.test_memory import large_report
from support import Server, wait_until

TIMEOUTS = ["--idle-timeout", "1", "--request-timeout", "1", "--report-timeout", "1"]


def test_a_connection_that_falls_silent_is_closed(tmp_path):
    whole = b"GET /health/live HTTP/1.1\r\nHost: localhost\r\n\r\n"
    half_a_body = b"POST /v1/scopes HTTP/1.1\r\nHost: localhost\r\nContent-Length: 100000\r\n\r\n{"
    with Server(tmp_path, *TIMEOUTS) as server:
        links = [socket.create_connection((server.host, server.port), timeout=60) for _ in range(4)]
        for link, sent in zip(links, [b"", whole[:20], whole, half_a_body], strict=True):
            link.sendall(sent)
        for link in links:
            with link:
                while link.recv(4096):
                    pass
        assert server.probe("/health/ready") == 200


def test_readers_that_stall_fill_the_room_for_large_replies_and_then_lose_it(tmp_path):
    with Server(tmp_path, "--report-timeout", "120", "--idle-timeout", "45") as server, server.client() as api:
        report = large_report(api)
        stalled = []

        def is_full():
            link = socket.socket()
            stalled.append(link)
            link.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
            link.connect((server.host, server.port))
            link.sendall(report)
            select.select([link], [], [])
            return link.recv(12, socket.MSG_PEEK) == b"HTTP/1.1 503"

        wait_until(is_full, "a large reply to be refused")
        api.close()
        assert api.get("/v1/scopes?limit=1")["items"]
        wait_until(lambda: api.send(report).status == 200, "the stalled readers to be dropped", every=1)
        for link in stalled:
            link.close()


def as_another_user(server, path):
    """The status of a GET that the user `nobody` sends."""
    become = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
    if os.geteuid() != 0:
        become = ["sudo", "--non-interactive", *become]
    request = f"GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n"
    script = f'exec 3<>/dev/tcp/127.0.0.1/{server.port} && printf %s "$0" >&3 && head -n 1 <&3'
    return int(subprocess.check_output([*become, "bash", "-c", script, request], cwd="/", timeout=60).split()[1])


def test_a_server_with_no_token_answers_only_its_own_user(tmp_path):
    with Server(tmp_path) as server:
        for path in ["/v1/scopes", "/metrics", "/mcp"]:
            assert as_another_user(server, path) == 401
        assert as_another_user(server, "/health/ready") == 200
        assert server.probe("/v1/scopes") == 200
