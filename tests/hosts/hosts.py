"""Starting each host in a scratch home, with no account. Its approvals are given in place of its prompts."""

import json
import os
import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Protocol

from python.machine import Folder
from support import Json

from .model import Call, Model

PROMPT = "Go on with the work."
KEY = "stand-in"


class Host(Protocol):
    name: str

    def command(self, folder: Folder, model: Model) -> tuple[list[str], dict[str, str]]:
        """Writes the user's own configuration, and gives the command with the variables that it needs."""

    def shell(self, script: str) -> Call: ...

    def tool(self, name: str, arguments: Json) -> Call: ...


def home(folder: Folder) -> Folder:
    return Folder(Path(folder.env["HOME"]), folder.env)


class ClaudeCode:
    name = "claude-code"

    def command(self, folder: Folder, model: Model) -> tuple[list[str], dict[str, str]]:
        home(folder).write(".claude/settings.json", json.dumps({"enabledMcpjsonServers": ["powercontext"]}))
        variables = {
            "ANTHROPIC_BASE_URL": model.url,
            "ANTHROPIC_API_KEY": KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }
        return ["claude", "--print", PROMPT, "--allowedTools", "Bash,mcp__powercontext"], variables

    def shell(self, script: str) -> Call:
        return Call("Bash", {"command": script})

    def tool(self, name: str, arguments: Json) -> Call:
        return Call(f"mcp__powercontext__{name}", arguments)


class Codex:
    name = "codex"

    def command(self, folder: Folder, model: Model) -> tuple[list[str], dict[str, str]]:
        config = f"""
            model = "stand-in"
            model_provider = "stand-in"
            check_for_update_on_startup = false
            analytics.enabled = false
            features.plugins = false
            model_providers.stand-in = {{ name = "stand-in", base_url = "{model.url}/v1", wire_api = "responses" }}
            projects."{folder.path}".trust_level = "trusted"
        """
        home(folder).write(".codex/config.toml", config)
        # Its usual sandbox keeps .git read-only, and the script commits.
        return ["codex", "exec", "--sandbox", "danger-full-access", "--dangerously-bypass-hook-trust", PROMPT], {}

    def shell(self, script: str) -> Call:
        return Call("exec_command", {"cmd": script})

    def tool(self, name: str, arguments: Json) -> Call:
        return Call(name, arguments, namespace="mcp__powercontext")


class Gemini:
    name = "gemini"

    def command(self, folder: Folder, model: Model) -> tuple[list[str], dict[str, str]]:
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        }
        home(folder).write(".gemini/settings.json", json.dumps(settings))
        home(folder).write(".gemini/trustedFolders.json", json.dumps({str(folder.path): "TRUST_FOLDER"}))
        variables = {"GOOGLE_GEMINI_BASE_URL": model.url, "GEMINI_API_KEY": KEY, "METADATA_SERVER_DETECTION": "none"}
        return ["gemini", "--model", "stand-in", "--approval-mode", "yolo", "--prompt", PROMPT], variables

    def shell(self, script: str) -> Call:
        return Call("run_shell_command", {"command": script})

    def tool(self, name: str, arguments: Json) -> Call:
        return Call(f"mcp_powercontext_{name}", arguments)


@contextmanager
def running(host: Host, folder: Folder, model: Model) -> Iterator["subprocess.Popen[bytes]"]:
    """At the end, whatever is left of the host and its children is killed without warning."""
    command, variables = host.command(folder, model)
    # The stand-in is also the proxy, and refuses: so nothing that a host sends elsewhere leaves the machine.
    proxy = {"HTTPS_PROXY": model.url, "HTTP_PROXY": model.url, "NO_PROXY": "127.0.0.1"}
    env = {**folder.env, **proxy, **variables}
    with subprocess.Popen(command, cwd=folder.path, env=env, stdin=subprocess.DEVNULL, start_new_session=True) as child:
        try:
            yield child
        finally:
            with suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)
