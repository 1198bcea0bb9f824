"""The README's two walk-throughs, run as they stand."""

import re
import subprocess
from pathlib import Path

from support import Server

README = (Path(__file__).parents[2] / "README.md").read_text()
END = "-- end of the command --"


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```$", README, re.MULTILINE | re.DOTALL)


def shell(folder, script):
    command = ["bash", "-eo", "pipefail", "-c", script]
    done = subprocess.run(command, cwd=folder.path, env=folder.env, capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, ""), done.stdout
    return done.stdout


def general(output):
    """Without what differs from run to run."""
    return re.sub(r"\b[0-9a-f]{7}\b", "COMMIT", re.sub(r"scp_\w{26}", "SCOPE", output))


def test_the_cli_walk_through_prints_what_the_readme_shows(machine):
    steps = [step.split("\n", 1) for step in re.split(r"^\$ ", "".join(blocks("console")), flags=re.MULTILINE)[1:]]
    assert len(steps) >= 8
    checkout = (machine / "checkout").repository().using(TZ="Etc/UTC")
    checkout.commit("first")
    printed = shell(checkout, "".join(f"{command}\necho '{END}'\n" for command, _ in steps)).split(f"{END}\n")[:-1]
    for (command, shown), output in zip(steps, printed, strict=True):
        pattern = ".*".join(re.escape(part) for part in general(shown).split("…\n"))
        assert re.fullmatch(pattern, general(output), re.DOTALL), f"{command} printed:\n{output}"


def test_the_rest_walk_through_ends_in_a_report_with_its_handoff(machine, tmp_path):
    (script,) = [block for block in blocks("sh") if "curl" in block]
    with Server(tmp_path / "server") as server:
        assert "http://127.0.0.1:8000" in script
        output = shell(machine, script.replace("http://127.0.0.1:8000", server.url))
    objective = re.search(r'"objective": "(.*?)"', script)[1]
    assert objective in output.partition("\n# ")[2]
