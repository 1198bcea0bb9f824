"""`setup` and `doctor`, on the agent hosts' files."""

import json
import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest

from .machine import contents

HOOKS = {"claude-code": ".claude/settings.json", "codex": ".codex/hooks.json"}
SERVERS = {"claude-code": ".mcp.json", "codex": ".codex/config.toml"}
SKILLS = {"claude-code": ".claude/skills/project-context/SKILL.md", "codex": ".agents/skills/project-context/SKILL.md"}
OWN_HOOKS = """{
    "model": "own",
    "hooks": {
        "SessionStart": [
            {"matcher": "startup", "hooks": [{"type": "command", "command": "echo é"}]}
        ],
        "Stop": []
    }
}
"""
OWN_SERVERS = {
    "claude-code": '{\n\t"mcpServers": {\n\t\t"own": {"command": "own"}\n\t}\n}\n',
    "codex": '# Why this model\nmodel = "own"  # and no other\n\n[mcp_servers.own]\n# Its command\ncommand = "own"\n',
}

each_host = pytest.mark.parametrize("host", HOOKS)


def hook_commands(folder, host):
    groups = json.loads((folder.path / HOOKS[host]).read_bytes())["hooks"]["SessionStart"]
    return [hook["command"] for group in groups for hook in group["hooks"]]


def servers(folder, host):
    text = (folder.path / SERVERS[host]).read_text("utf-8-sig")
    return tomllib.loads(text)["mcp_servers"] if host == "codex" else json.loads(text)["mcpServers"]


def failures(folder):
    return {it["name"]: it["detail"] for it in folder.json("doctor", status=1)["checks"] if not it["ok"]}


@each_host
def test_setup_can_be_repeated_and_removing_it_leaves_nothing_behind(project, host):
    before = contents(project.path)
    project.run("setup", host)
    assert hook_commands(project, host) == ["powercontext hook session-start"]
    assert servers(project, host)["powercontext"]["args"] == ["mcp"]
    assert (project.path / SKILLS[host]).read_text().startswith("---\nname: project-context\ndescription: ")
    after = contents(project.path)
    assert project.json("setup", host)["files"] == []
    assert contents(project.path) == after
    project.run("setup", host, "--remove")
    assert contents(project.path) == before
    assert not Path(project.env["HOME"], ".codex/config.toml").exists()


SAVED_AS = {
    "LF": lambda text: text,
    "CRLF with a byte-order mark": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
}


@each_host
@pytest.mark.parametrize("form", SAVED_AS)
def test_the_users_own_configuration_comes_back_byte_for_byte(repo, host, form):
    repo.write(HOOKS[host], SAVED_AS[form](OWN_HOOKS))
    repo.write(SERVERS[host], SAVED_AS[form](OWN_SERVERS[host]))
    repo.write("AGENTS.md", "Our rules\n")
    (repo.path / "CLAUDE.md").symlink_to("AGENTS.md")
    before = contents(repo.path)
    for _ in range(2):
        repo.run("setup", host)
    assert hook_commands(repo, host) == ["echo é", "powercontext hook session-start"]
    assert list(servers(repo, host)) == ["own", "powercontext"]
    repo.run("setup", host, "--remove")
    assert contents(repo.path) == before
    assert (repo.path / "CLAUDE.md").is_symlink()


def test_a_linked_settings_file_stays_a_link_and_keeps_its_mode(repo):
    target = repo.write("dotfiles/settings.json", OWN_HOOKS)
    target.chmod(0o600)
    link = repo.path / HOOKS["claude-code"]
    link.parent.mkdir()
    link.symlink_to(target)
    repo.run("setup", "claude-code")
    assert link.is_symlink()
    assert "powercontext" in target.read_text()
    assert target.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("host", "file", "content"),
    [
        ("claude-code", ".mcp.json", '{"mcpServers": {},}'),
        ("claude-code", ".claude/settings.json", '// a comment\n{"hooks": {}}'),
        ("claude-code", ".claude/settings.json", '{"hooks": []}'),
        ("claude-code", ".claude/settings.json", "{}".encode("utf-16")),
        ("codex", ".codex/hooks.json", "[]"),
        ("codex", ".codex/config.toml", "model = unquoted"),
    ],
)
def test_an_invalid_file_is_named_and_every_file_stays_untouched(repo, host, file, content):
    repo.write(file, content)
    before = contents(repo.path)
    assert file in repo.error("setup", host)["message"]
    assert contents(repo.path) == before


@each_host
def test_the_users_own_skill_of_that_name_is_kept(repo, host):
    skill = repo.write(SKILLS[host], "My own")
    assert "left as it is" in repo.text("setup", host)
    repo.run("setup", host, "--remove")
    assert skill.read_text() == "My own"


def test_committed_files_hold_no_scope_token_or_path_and_work_in_a_clone(either, tmp_path):
    scope = either.json("init")["scope_id"]
    either.hand_off()
    for host in HOOKS:
        either.run("setup", host, "--record-sessions")
    either.git("add", ".")
    committed = either.git("diff", "--cached")
    assert "hook session-start" in committed
    for private in [scope, "ws_", str(tmp_path), "127.0.0.1", "token-of-the-tests"]:
        assert private not in committed
    either.git("commit", "--message", "Set up the agents")
    clone = either.clone("second")
    clone.run("attach")
    for host in HOOKS:
        (command,) = hook_commands(clone, host)
        given = json.dumps({"cwd": str(clone.path), "session_id": "in the clone"})
        ran = subprocess.run(command, shell=True, input=given, env=clone.env, capture_output=True, text=True)
        assert "Quotes are handled" in ran.stdout
    assert clone.json("report", "activity", "list", "--source", "coding-session")["items"] == []


@each_host
def test_doctor_really_runs_the_hook_and_the_server_and_fails_without_the_binary_on_path(project, host):
    project.hand_off()
    project.run("setup", host)
    found = {check["name"]: check["detail"] for check in project.json("doctor")["checks"]}
    assert "bytes of context" in found[f"{host} hook"]
    assert "tools" in found[f"{host} mcp"]

    failed = failures(project.using(PATH=str(project.path)))
    assert list(failed) == [f"{host} hook", f"{host} mcp"]
    assert all("PATH" in detail for detail in failed.values())


def test_doctor_notices_another_program_of_the_same_name(project):
    project.run("setup", "claude-code")
    programs = project.beside("programs")
    programs.write("powercontext", "#!/bin/sh\necho 'No such command' >&2\nexit 2\n").chmod(0o755)
    assert "another program" in failures(project.using(PATH=str(programs.path)))["claude-code mcp"]


def test_setup_and_doctor_see_to_it_that_codexs_sandbox_can_write_the_data_folder(project):
    config = Path(project.env["HOME"], ".codex/config.toml")
    config.parent.mkdir()
    own = '[sandbox_workspace_write]\n# For the build\nwritable_roots = ["/var/cache/build"]\n'
    config.write_text(own)
    project.run("setup", "codex")
    roots = tomllib.loads(config.read_text())["sandbox_workspace_write"]["writable_roots"]
    assert roots == ["/var/cache/build", str(project.data)]
    project.run("setup", "codex", "--remove")
    assert config.read_text() == own

    project.run("setup", "codex")
    shutil.rmtree(config.parent)
    assert "powercontext setup codex" in failures(project)["codex sandbox"]


def test_a_data_folder_that_cannot_be_written_is_named_by_doctor_and_by_handoff(project):
    subprocess.run(["chmod", "--recursive", "a-w", project.data], check=True)
    assert str(project.data) in failures(project.unprivileged())["store"]
    assert str(project.data) in project.unprivileged().hand_off(status=1)["error"]["message"]


@pytest.mark.parametrize(("host", "file"), [("gemini", ".gemini/settings.json"), ("cursor", ".cursor/mcp.json")])
@pytest.mark.parametrize("own", [None, "{}", '{\n  // Why\n  "mcpServers": {"own": {"command": "own"}}\n}\n'])
def test_gemini_and_cursor_are_set_up_tried_and_removed_without_a_trace(project, host, file, own):
    if own:
        project.write(file, own)
    before = contents(project.path)
    project.run("setup", host)
    assert project.json("setup", host)["files"] == []
    settings = json.loads((project.path / file).read_text().replace("// Why", ""))
    assert settings["mcpServers"]["powercontext"]["args"] == ["mcp"]
    assert list(settings.get("hooks", [])) == (
        ["SessionStart", "BeforeAgent", "AfterAgent"] if host == "gemini" else []
    )
    assert f"{host} mcp" in [check["name"] for check in project.json("doctor")["checks"]]
    project.run("setup", host, "--remove")
    assert contents(project.path) == before


def test_the_skill_that_two_hosts_share_stays_until_both_are_removed(repo):
    repo.run("setup", "codex")
    repo.run("setup", "gemini")
    repo.run("setup", "codex", "--remove")
    assert (repo.path / SKILLS["codex"]).exists()
    repo.run("setup", "gemini", "--remove")
    assert not (repo.path / ".agents").exists()


def test_a_hook_that_the_user_gave_a_path_is_still_ours_and_lends_it_to_the_others(project):
    launcher = f'"{shutil.which("powercontext", path=project.env["PATH"])}"'
    own = {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": f"{launcher} hook session-start"}]}]}}
    settings = project.write(HOOKS["claude-code"], json.dumps(own))
    project.run("setup", "claude-code")
    assert hook_commands(project, "claude-code") == [f"{launcher} hook session-start"]
    assert json.loads(settings.read_text())["hooks"]["Stop"][0]["hooks"][0]["command"] == f"{launcher} hook turn-end"
    assert list(failures(project.using(PATH=str(project.path)))) == ["claude-code mcp"]
    project.run("setup", "claude-code", "--remove")
    assert "powercontext" not in settings.read_text()
