"""The manifests and the compose file, as their own tools render them."""

import json
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path

import yaml

from support import Json, environment

ROOT = Path(__file__).parents[2]
TOKEN = "a-token-for-checks"
METRICS_TOKEN = "a-token-for-metrics"
PASSWORD = "it's-p@ss#word"


def tool(folder: Path, *command: str | Path, stdin: str = "", env: Mapping[str, str] | None = None) -> str:
    """Runs with an empty home, so that no kubeconfig or Docker context of the caller's is in reach."""
    variables = {**environment(folder), **(env or {})}
    done = subprocess.run(command, env=variables, input=stdin, capture_output=True, text=True, timeout=120)
    if done.returncode:
        raise RuntimeError(f"{command}: {done.stdout}{done.stderr}")
    return done.stdout


def manifests(folder: Path, components: bool) -> list[Json]:
    """Follows docs/operations.md: fills in secrets.env, and switches to the components that are off by default."""
    copy = shutil.copytree(ROOT / "deploy" / "kubernetes", folder / "kubernetes")
    secrets = (copy / "secrets.example.env").read_text()
    for key, value in [("token", TOKEN), ("metrics-token", METRICS_TOKEN)]:
        secrets = secrets.replace(f"\n{key}=", f"\n{key}={value}")
    secrets = secrets.replace("TENANT:PASSWORD@HOST", f"app:{PASSWORD}@oceanbase")
    (copy / "secrets.env").write_text(secrets)
    if components:
        kustomization = copy / "kustomization.yaml"
        text = kustomization.read_text().replace("- components/tls", "- components/plaintext")
        kustomization.write_text(text.replace("# - components/", "- components/"))
    return list(yaml.safe_load_all(tool(folder, "kubectl", "kustomize", copy)))


def of_kind(objects: list[Json], *kinds: str) -> dict[str, Json]:
    return {item["metadata"]["name"]: item for item in objects if item["kind"] in kinds}


def compose(folder: Path) -> Json:
    command = ["docker-compose", "--file", str(ROOT / "docker-compose.yml"), "config", "--format", "json"]
    return json.loads(tool(folder, *command, env={"POWERCONTEXT_TOKEN": TOKEN, "DATABASE_PASSWORD": PASSWORD}))
