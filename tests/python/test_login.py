"""A team's commands, and the server that each repository remembers."""

import re
import shutil
import stat

import pytest

from support import Server, unique

from .agent import over_stdio
from .machine import contents, new_machine


@pytest.fixture
def operator(server, tmp_path):
    (tmp_path / "operator").mkdir()
    return new_machine(tmp_path / "operator").using(POWERCONTEXT_SERVER_URL=server.url, POWERCONTEXT_TOKEN=server.token)


def add(operator, *flags):
    name = f"user-{unique()}"
    return name, operator.json("user", "add", name, *flags)["token"].encode()


@pytest.fixture
def shared(server, operator, repo):
    """The repository, logged in, as a project on the server with a Handoff waiting."""
    repo.run("login", server.url + "/", stdin=add(operator)[1] + b"\n")
    repo.run("init")
    repo.start("parser")
    repo.hand_off()
    return repo


@pytest.fixture
def private(machine):
    folder = (machine / "diary").repository()
    folder.commit("first")
    folder.run("init")
    folder.start("notes")
    folder.hand_off(state="Only for me")
    return folder


@pytest.mark.anyio
async def test_one_person_has_team_and_private_projects_with_no_variable_set(server, shared, private):
    assert shared.json("resume")["author"]["verified"]
    assert (shared.json("whoami")["server_url"], private.json("whoami")["server_url"]) == (server.url, None)
    with server.client() as api:
        assert "diary" not in str(api.get("/v1/scopes"))
    assert "Quotes are handled" in shared.hook() and "Only for me" in private.hook()
    # The folder that the host names decides, and not the one that the process runs in.
    assert "Quotes are handled" in private.hook(cwd=str(shared.path))
    async with over_stdio(private) as agent:
        assert "Only for me" in await agent.text("resume")
        assert "Quotes are handled" in await agent.text("resume", workspace=str(shared.path))


def test_the_server_follows_worktrees_and_a_rename_but_no_clone_or_copy(server, shared):
    assert shared.worktree("tree").json("whoami")["server_url"] == server.url
    shutil.copytree(shared.path, shared.beside("copy").path)
    for stranger in [shared.clone("clone"), shared.beside("copy")]:
        assert stranger.json("whoami")["server_url"] is None
    # The token that is kept serves a second repository too.
    assert shared.beside("clone").json("login", server.url)["name"] == shared.json("whoami")["name"]
    shared.path.rename(shared.beside("renamed").path)
    assert shared.beside("renamed").json("whoami")["server_url"] == server.url


def test_a_token_is_kept_privately_and_for_its_url_alone(server, shared, tmp_path):
    assert stat.S_IMODE((shared.data / "logins.json").stat().st_mode) == 0o600
    in_repository = b"".join(content or b"" for content in contents(shared.path).values())
    assert b"pctx_" not in in_repository and server.url.encode() not in in_repository
    # This server would refuse a personal token that it does not know, and takes its own OS user without one.
    with Server(tmp_path / "other") as other:
        assert shared.json("--server-url", other.url, "whoami")["operator"]


def test_a_wrong_token_is_not_kept_and_logout_keeps_work_from_going_elsewhere(server, shared, private):
    assert private.json("login", server.url, stdin=b"pctx_wrong", status=1)["error"]["code"] == "unauthorized"
    assert private.json("whoami")["server_url"] is None and shared.json("whoami")["name"]
    shared.run("logout")
    assert b"pctx_" not in (shared.data / "logins.json").read_bytes()
    refused = shared.error("resume")
    assert refused["code"] == "unauthorized" and "powercontext login" in refused["message"]
    shared.run("logout", "--local")
    assert shared.json("whoami")["server_url"] is None


def test_an_admin_grants_and_revokes_and_reads_the_log(server, operator, shared, tmp_path):
    name, token = add(operator, "--expires", "30d")
    assert re.search(rf"{name} +person +expires on", operator.text("user", "list"))
    (tmp_path / "second").mkdir()
    second = new_machine(tmp_path / "second")
    shared.git("clone", shared.path, second.path / "shop")
    second = second / "shop"
    second.run("login", server.url, stdin=token)
    scope_id = shared.json("resume")["scope_id"]
    assert second.error("--scope", scope_id, "resume")["code"] == "scope_not_found"

    assert f"{name} has the role viewer on shop and all beneath it." in shared.text("grant", name, "viewer")
    assert second.json("--scope", scope_id, "resume")["scope_id"] == scope_id
    refused = second.error("--scope", scope_id, "remember", "Amounts are cents")["message"]
    assert "still has the role viewer" in shared.text(*re.findall("`powercontext (.*)`", refused)[0].split())
    second.run("--scope", scope_id, "remember", "Amounts are cents")
    assert name in shared.text("grant") and "contributor" in second.text("whoami")

    shared.hand_off("--to", name, state="Escapes are next")
    assert [item["scope_id"] for item in second.json("inbox")["items"]] == [scope_id]

    shared.run("grant", name, "viewer", "--revoke")
    assert [event["kind"] for event in shared.json("audit", "--user", name, "--limit", "3")["items"]] == [
        "grant_revoked",
        "granted",
        "refused",
    ]
    assert second.error("user", "list")["code"] == "forbidden"
    operator.run("user", "revoke", name)
    assert second.error("whoami")["code"] == "unauthorized"
    assert f"revoked {name}" in operator.text("audit")
