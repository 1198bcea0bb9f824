"""Calls follow a name's addresses as a headless Service changes them. nss_wrapper answers look-ups from a file."""

import os
import time
from contextlib import ExitStack

import pytest

from support import Server, create_scope, current_work, free_port, hand_off, wait_until

LOOK_UP_SECONDS = 5


class Catalogs:
    """Three replicas of scope-catalog on one port and one file, each with its own loopback address."""

    def __init__(self, folder):
        self._hosts = folder / "hosts"
        self._port = free_port()
        self.replicas = [self._replica(folder, f"127.0.0.{number}") for number in [2, 3, 4]]

    def _replica(self, folder, host):
        flags = ["--service=scope-catalog", f"--host={host}", f"--home={folder}/catalog"]
        server = Server(folder / host, *flags, port=self._port)
        server.host = host
        return server

    def publish(self, *replicas):
        draft = self._hosts.with_suffix(".new")
        draft.write_text("".join(f"{replica.host} scope-catalog\n" for replica in replicas))
        draft.replace(self._hosts)

    def caller(self, folder, *flags):
        env = {"LD_PRELOAD": os.environ["POWERCONTEXT_TEST_NSS_WRAPPER"], "NSS_WRAPPER_HOSTS": str(self._hosts)}
        return Server(folder, f"--scope-catalog-url=http://scope-catalog:{self._port}", *flags, env=env)


@pytest.fixture
def catalogs(tmp_path):
    found = Catalogs(tmp_path)
    with ExitStack() as stack:
        for replica in found.replicas:
            stack.enter_context(replica)
        found.publish(found.replicas[0])
        yield found


@pytest.fixture
def api(tmp_path, catalogs):
    with catalogs.caller(tmp_path, "--service=continuity") as continuity:
        flags = ["--service=gateway", "--no-reports", f"--continuity-url={continuity.url}"]
        with catalogs.caller(tmp_path, *flags) as gateway, gateway.client() as client:
            yield client


def test_calls_reach_replicas_that_join_a_name_and_spare_one_that_leaves_it(catalogs, api):
    def serving():
        before = [replica.log() for replica in catalogs.replicas]
        for _ in range(6):
            api.get("/v1/scopes")
        return [replica for replica, log in zip(catalogs.replicas, before, strict=True) if replica.log() != log]

    first, *others = catalogs.replicas
    assert serving() == [first]
    for listed in [catalogs.replicas, others]:
        catalogs.publish(*listed)
        wait_until(lambda listed=listed: serving() == listed, "calls to follow the name", every=0.5)


def test_a_caller_that_was_idle_while_every_replica_was_replaced_fails_no_call(catalogs, api):
    old, *new = catalogs.replicas
    hand_off(api, create_scope(api, "Before"), current_work("Both callers know the old replica"))
    catalogs.publish(*new)
    assert old.stop() == 0
    # The idle time is the case under test: any call to poll with would make the caller look again.
    time.sleep(LOOK_UP_SECONDS + 2)
    assert hand_off(api, create_scope(api, "After"), current_work("Both find the new ones"))["revision"] == 1
