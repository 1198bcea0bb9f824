"""The files that the product reads, as editors, Windows and people save them."""

import json
import ssl

import pytest
import trustme

from support import Server

from .loop import CONTRACT

WORK = {"objective": "Fix the café parser", "state": ["引号 are handled", "Two\nlines"], "next_action": "Escapes"}


def saved_forms(value):
    indented = json.dumps(value, indent="\t", ensure_ascii=False)
    return [
        ("\ufeff" + indented.replace("\n", "\r\n")).encode(),
        ("\n" + json.dumps(dict(reversed(value.items())), separators=(",", ":")) + "\n\n").encode(),
    ]


def test_a_handoff_file_reads_the_same_however_it_was_saved(project):
    project.run("handoff", "--objective", WORK["objective"], "--state", *WORK["state"], "--next", "Escapes")
    for content in saved_forms(WORK) + saved_forms(WORK | {"objective": f" {WORK['objective']}\n"}):
        assert not project.json("handoff", "--file", project.beside("files").write("work.json", content))["created"]


def test_a_handoff_file_may_be_in_the_apis_form_and_cite_evidence(project):
    commit = project.hand_off()["commit"]
    evidence = [{"kind": "source", "source_ref": {"name": "content", "source_id": f"git-commit:{commit}"}}]
    work = {
        "objective": "Fix the parser",
        "state": [{"text": "It builds", "basis": "verified", "evidence": evidence}],
        "disposition": "complete",
    }
    project.run("handoff", "--file", "-", stdin=json.dumps(work).encode())
    assert project.json("resume")["content"]["state"][0]["citations"][1:] == evidence


def test_a_contract_file_reads_the_same_however_it_was_saved(project):
    for number, content in enumerate(saved_forms(CONTRACT | {"objective": "Café 汉"})):
        project.start(f"part{number}")
        project.run("contract", "--file", "-", stdin=content)
        assert project.json("resume")["contract"] == CONTRACT | {"objective": "Café 汉"}


@pytest.mark.parametrize("command", ["handoff", "contract"])
def test_a_file_that_cannot_be_used_is_refused_with_its_name_and_the_cause(project, command):
    good = json.dumps(WORK if command == "handoff" else CONTRACT)
    for content, cause in [
        ("", "not valid JSON"),
        (f"```json\n{good}\n```", "line 1 column 1"),
        (good[:-1] + ",}", "trailing comma"),
        (good.encode("utf-16"), "UTF-8"),
        (good[:-1] + ', "remarks": "x"}', "remarks is not a known field"),
        ('{"objective": null}', "objective must be a string"),
    ]:
        message = project.error(command, "--file", project.write("input.json", content))["message"]
        assert "input.json" in message
        assert cause in message
    assert "absent.json" in project.error(command, "--file", "absent.json")["message"]
    assert project.json("stats")["totals"]["sources"] == 0


def test_an_export_that_an_editor_saved_again_still_verifies_and_replays(project):
    project.run("handoff", "--file", "-", stdin=json.dumps(WORK).encode())
    export = project.json("report", "export")
    for content in saved_forms(export) + saved_forms({"format": "json", "report": export}):
        path = project.write("export.json", content)
        assert project.json("report", "verify", path)["valid"]
        assert project.json("report", "show", "--replay", path)["selection_digest"] == export["selection_digest"]


def test_the_hooks_input_reads_the_same_however_it_was_written(project):
    project.hand_off()
    for content in saved_forms({"cwd": str(project.path), "session_id": "é"}):
        assert "Quotes are handled" in project.run("hook", "session-start", stdin=content).stdout
    assert "not JSON" in project.run("hook", "session-start", stdin=b"").stderr


def test_a_damaged_workspace_file_is_named_and_the_advice_works(project):
    scope = project.hand_off()["scope_id"]
    state = project.path / ".git/powercontext/workspace.json"
    for content in saved_forms(json.loads(state.read_text())):
        state.write_bytes(content)
        assert project.json("resume")["scope_id"] == scope
    state.write_text("")
    message = project.error("resume")["message"]
    assert str(state) in message
    assert "Delete it, then run `powercontext attach" in message
    assert "unknown whether a Handoff is waiting" in project.hook()
    state.unlink()
    project.run("attach", scope)
    assert project.json("resume")["revision"] == 1


def test_pem_files_from_windows_serve_and_verify_tls(machine, tmp_path):
    authority = trustme.CA()
    issued = authority.issue_cert("127.0.0.1")
    blobs = {"ca": authority.cert_pem, "cert": issued.cert_chain_pems[0], "key": issued.private_key_pem}
    ca, cert, key = (
        machine.write(f"{name}.pem", b"\xef\xbb\xbf" + blob.bytes().replace(b"\n", b"\r\n"))
        for name, blob in blobs.items()
    )
    server = Server(tmp_path / "server", "--tls-cert", cert, "--tls-key", key)
    server.tls = ssl.create_default_context(cadata=authority.cert_pem.bytes().decode())
    with server:
        remote = machine.using(POWERCONTEXT_SERVER_URL=server.url)
        assert remote.json("--tls-ca", ca, "scope", "create", "Over TLS")["title"] == "Over TLS"
        assert "--tls-ca" in remote.error("--tls-ca", machine.write("empty.pem", ""), "scope", "list")["message"]
