import pytest

from support import Server, create_scope, current_work, hand_off, shared_socket
from support.databases import OceanBaseStore, SqliteStore

from .machine import new_machine


@pytest.fixture
def machine(tmp_path):
    return new_machine(tmp_path)


@pytest.fixture
def repo(machine):
    """A repository with one commit, which the product has never seen."""
    folder = (machine / "shop").repository()
    folder.commit("first")
    return folder


@pytest.fixture
def project(repo):
    """That repository, after `init`."""
    repo.run("init")
    return repo


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """Shared, so each test keeps to Scopes of its own."""
    with Server(tmp_path_factory.mktemp("server"), token="token-of-the-tests") as running:
        yield running


@pytest.fixture(params=["files", "server"])
def either(request, repo):
    """The repository, once on the local files and once against a server."""
    if request.param == "files":
        yield repo
        return
    server = request.getfixturevalue("server")
    yield repo.using(POWERCONTEXT_SERVER_URL=server.url, POWERCONTEXT_TOKEN=server.token)
    assert not repo.data.exists(), "a command that had a server used the local files"


@pytest.fixture(params=["sqlite", "oceanbase"])
def store(request, machine):
    return SqliteStore(machine.data) if request.param == "sqlite" else OceanBaseStore(shared_socket())


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="session")
def crowd(server):
    """The root of a tree of 1,000 Scopes on the shared server, of which the last made is blocked."""
    with server.client() as api:
        root = create_scope(api, "Crowd")
        common = {"summary": "Work", "parent_scope_id": root, "version": 1}
        scopes = [{"scope_id": f"scp_{n:026}", "title": f"Piece of work number {n}", **common} for n in range(999)]
        api.post("/v1/import/catalog", {"scopes": [{"scope": scope} for scope in scopes]})
        hand_off(api, scopes[-1]["scope_id"], current_work("Waiting for the keys", disposition="blocked"))
    return root
