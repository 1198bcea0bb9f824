"""What each release stored and exported, kept in tests/fixtures, opens whole in this one."""

import json
import shutil
from pathlib import Path

import pytest

from support import Server

RELEASES = sorted(path.parent for path in (Path(__file__).parents[1] / "fixtures").glob("*/data"))


@pytest.fixture(params=RELEASES or [None], ids=lambda path: path and path.name)
def release(request, machine):
    assert request.param, "tests/fixtures holds no release"
    shutil.copytree(request.param / "data", machine.data)
    return request.param


def as_known(new, old):
    """`new`, without the fields that later releases have added."""
    if isinstance(new, dict) and isinstance(old, dict):
        return {key: as_known(new[key], old[key]) for key in new if key in old}
    if isinstance(new, list) and isinstance(old, list) and len(new) == len(old):
        return list(map(as_known, new, old))
    return new


@pytest.mark.parametrize("name", ["report.json", "weekly.json"])
def test_its_export_verifies_and_replays_to_the_same_selection(release, machine, name):
    exported = json.loads((release / name).read_text())
    assert machine.json("report", "verify", release / name)["valid"]
    replayed = machine.json("report", "show", "--replay", release / name, "--history")
    for key in ["selection_digest", "summary", "scopes", "unassigned_activity", "coverage", "changes"]:
        assert as_known(replayed[key], exported[key]) == exported[key], key


def test_every_record_reads_as_it_did(release, machine, tmp_path):
    server = Server(tmp_path / "server", env={"POWERCONTEXT_HOME": str(machine.data)})
    with server, server.client() as api:
        for read in json.loads((release / "reads.json").read_text()):
            reply = api.request(read["method"], read["path"], read["body"]).ok().json
            assert as_known(reply, read["reply"]) == read["reply"], read["path"]


def test_work_goes_on_in_it(release, machine):
    assert "整数" in machine.text("--scope", "parser", "context", "金额")
    assert machine.hand_off("--scope", "parser", "--after", "2")["revision"] == 3
    changed = machine.json("report", "diff", release / "report.json")["changes"]["scopes"]
    assert [change["new_revision_count"] for change in changed] == [1]
