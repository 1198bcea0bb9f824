"""The tests of `test_releases.py`, on a dump of what each release stored on OceanBase."""

from pathlib import Path

import pytest

from support import Server, shared_socket
from support.databases import OceanBaseStore

from . import test_releases
from .machine import new_machine

RELEASES = sorted(path.parent for path in (Path(__file__).parents[1] / "fixtures").glob("*/dump"))


@pytest.fixture(scope="module", params=RELEASES or [None], ids=lambda path: path and path.name)
def release(request):
    assert request.param, "tests/fixtures holds no dump"
    return request.param


@pytest.fixture(scope="module")
def upgraded(release, tmp_path_factory):
    store = OceanBaseStore(shared_socket())
    store.load(release / "dump")
    with Server(tmp_path_factory.mktemp("upgraded"), *store.flags) as server:
        yield store, server


@pytest.fixture
def machine(upgraded, tmp_path, monkeypatch):
    """Its commands, and the servers that a test starts, work on the loaded dump."""
    store, server = upgraded
    monkeypatch.setattr(test_releases, "Server", lambda folder, env: Server(folder, *store.flags, env=env))
    return new_machine(tmp_path).using(POWERCONTEXT_SERVER_URL=server.url)


test_its_export_verifies_and_replays = test_releases.test_its_export_verifies_and_replays_to_the_same_selection
test_every_record_reads_as_it_did = test_releases.test_every_record_reads_as_it_did
# Last, because these tests share one copy of the dump, and this one writes to it.
test_work_goes_on_in_it = test_releases.test_work_goes_on_in_it
