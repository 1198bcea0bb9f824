"""`move`: one project goes from a laptop's store to a server that has other data."""

import base64
import json
import shutil
import threading
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from support import Client, Server, create_scope, database_flags, shared_socket, unique
from support.team import add_user, send

from .machine import ACCEPT, contents
from .test_candidates import propose, scope_with_outcome

RELEASE = Path(__file__).parents[1] / "fixtures" / "0.1.0"
REPORT = "/v1/handoff-reports/get"
# Two stores number their catalogs and scan their repositories differently.
PER_STORE = {
    "version",
    "as_of",
    "catalog_revision",
    "generated_at",
    "exact_selection",
    "selection_digest",
    "report_digest",
    "scanned_at",
}


@pytest.fixture(scope="module", params=["sqlite", "oceanbase"])
def team(request, tmp_path_factory):
    flags = database_flags(shared_socket()) if request.param == "oceanbase" else []
    with Server(tmp_path_factory.mktemp("team"), *flags, token="operator") as server:
        with server.client() as api:
            send(api, create_scope(api, "Someone else's"))
        yield server


def token(team):
    with team.client() as operator:
        return add_user(operator, f"mover-{unique()}")


def log_in(folder, team, url=None):
    """Returns a client of the same user."""
    secret = token(team)
    folder.run("login", url or team.url, stdin=secret.encode())
    return Client(team.url, secret)


@contextmanager
def local_api(folder):
    server = Server(folder.data.parent / "local", env={"POWERCONTEXT_HOME": str(folder.data)})
    with server, server.client() as api:
        yield api


def portable(value):
    if isinstance(value, dict):
        return {key: portable(inner) for key, inner in value.items() if key not in PER_STORE}
    return [portable(inner) for inner in value] if isinstance(value, list) else value


def now():
    return datetime.now(UTC).isoformat()


@pytest.fixture
def worked(machine, repo):
    """A pushed project with finished and open work, notes, and commits of every kind."""
    origin = (machine / "origin").repository("--bare")
    repo.git("remote", "add", "origin", origin.path)
    repo.commit("Pushed and unassigned")
    repo.git("push", "--set-upstream", "origin", "main")
    repo.run("init", "--locale", "en")
    repo.start("writer")
    repo.hand_off()
    repo.run("done", "--summary", "Written")
    repo.start("parser")
    repo.run("contract", "--objective", "Fix the parser", "--done-when", "The tests pass")
    repo.commit("Assigned and unpushed")
    repo.hand_off()
    receiver = repo.using(POWERCONTEXT_AUTHOR="receiver")
    receiver.run("ack", "needs-clarification", "--revision", "1", "--message", "Which dialect?")
    repo.run("answer", "Semicolons")
    receiver.run("ack", "accepted", "--revision", "2", *ACCEPT)
    for note in ["Amounts are cents", "Amounts are never floats"]:
        repo.run("remember", note)
    repo.run("--scope", "writer", "publish", "--to", "parser")
    return repo


def test_resume_and_a_past_brief_say_what_they_said_before(team, worked):
    period = {
        "preset": "custom",
        "timezone": "UTC",
        "start": (datetime.now(UTC) - timedelta(days=2)).isoformat(),
        "end": now(),
    }
    # What happens after a period does not change it, on either side.
    worked.start("later")
    worked.run("--scope", "writer", "scope", "archive")
    worked.run("scope", "use", "parser")
    export = worked.path.parent / "export.json"
    export.write_text(worked.text("--json", "report", "show"))
    reads = [["resume"], ["context", "amounts"], ["status"], ["stats"], ["report", "weekly", "--brief"]]
    before = [portable(worked.json(*read)) for read in reads]
    (project,) = {item["path"][0]["scope_id"] for item in worked.json("status")["items"]}
    selection = {"mode": "subtree", "root_scope_id": project}
    requests = [
        {"selection": selection, "period": period, "format": "json", **more} for more in [{}, {"detail": "brief"}]
    ]
    with local_api(worked) as api:
        reports = [portable(api.post(REPORT, request)) for request in requests]

    with log_in(worked, team) as mover:
        assert worked.json("move", team.url)["scope_count"] == 4
        assert [portable(mover.post(REPORT, request)) for request in requests] == reports
        assert "Pushed and unassigned" in json.dumps(reports)
    assert [portable(worked.json(*read)) for read in reads] == before
    assert [grant["role"] for grant in worked.json("whoami")["grants"]] == ["scope.admin"]
    assert worked.json("done", "--take-over")["author"]["verified"]
    assert "already moved" in worked.text("move", team.url)

    worked.run("logout", "--local")
    assert worked.json("resume")["standing"] == "in_progress"
    replayed = worked.json("report", "show", "--replay", export)
    assert replayed["selection_digest"] == json.loads(export.read_text())["selection_digest"]
    for write in [["done", "--take-over"], ["remember", "Late"], ["start", "Late"], ["scope", "archive"]]:
        assert worked.error(*write, status=3)["code"] == "project_moved"
    assert worked.json("status")["items"] and not worked.json("status", "--all")["items"]


def test_a_redaction_reaches_the_copies_that_a_move_and_a_restore_left(team, worked):
    worked.run("backup", worked.path.parent / "backup")
    worked.run("restore", worked.path.parent / "backup")
    log_in(worked, team).close()
    worked.run("move", team.url)
    assert team.url in worked.text("backup", worked.path.parent / "another")

    def folders_with_the_text():
        return {Path(name).parent for name, data in contents(worked.data).items() if b"never floats" in (data or b"")}

    assert len(folders_with_the_text()) == 2
    worked.run("redact", stdin=b"never floats")
    assert not folders_with_the_text()


def test_no_subject_of_an_unpushed_unassigned_commit_reaches_the_server(tmp_path, repo):
    repo.commit("Private musings", file="a.txt")
    repo.run("init")
    assert "Private musings" in repo.text("--json", "report", "weekly")
    with Server(tmp_path / "server", token="operator") as server:
        log_in(repo, server).close()
        repo.run("move", server.url)
        assert repo.git("rev-parse", "HEAD") in repo.text("--json", "report", "weekly")
        assert not any(b"musings" in (content or b"") for content in contents(server.home).values())


def test_references_that_leave_are_listed_and_other_projects_stay(team, machine, worked):
    diary = (machine / "diary").repository()
    diary.commit("first")
    diary.run("init")
    private = diary.start("private")
    diary.hand_off()
    diary.run("publish", "--cross-tree", "--to", worked.json("resume")["scope_id"])
    worked.run("scope", "update", "--context", private)
    listed = worked.json("move", team.url, "--dry-run")["outside_references"]
    assert [(it["kind"], it["outside_scope_id"]) for it in listed] == [
        ("context_reference", private),
        ("publication", private),
    ]

    log_in(worked, team).close()
    assert "Context Reference to Private" in worked.run("move", team.url).stderr
    with team.client() as operator:
        assert private not in str(operator.get("/v1/scopes"))
    worked.run("resume")
    assert diary.hand_off(state="Still local")["revision"] == 2


@contextmanager
def relay(team, cut_at):
    """A way to the server that loses the reply to one request. It gives its URL, and the paths that passed."""
    paths = []

    class Handler(BaseHTTPRequestHandler):
        def forward(self):
            body = self.rfile.read(int(self.headers.get("content-length", 0)))
            with Client(team.url, self.headers["authorization"].split()[1]) as api:
                reply = api.request(self.command, self.path, body)
            paths.append(self.path)
            if (self.path, paths.count(self.path)) != cut_at:
                self.send_response(reply.status)
                self.send_header("content-length", str(len(reply.body)))
                self.end_headers()
                self.wfile.write(reply.body)

        def do_GET(self):
            self.forward()

        def do_POST(self):
            self.forward()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", paths
        server.shutdown()


@pytest.mark.parametrize("cut_at", [("catalog/import", 1), ("records/import", 2), ("finish", 1)])
def test_a_move_goes_on_after_a_cut(team, worked, cut_at):
    scope_id = worked.json("resume")["scope_id"]
    with local_api(worked) as api:
        for _ in range(20):
            api.post(f"/v1/scopes/{scope_id}/sources", {"content": "log line " * 15_000})
    before = portable(worked.json("resume"))
    with relay(team, (f"/v1/moves/{cut_at[0]}", cut_at[1])) as (url, paths):
        log_in(worked, team, url).close()
        assert "Run it again" in worked.run("move", url, status=1).stderr
        worked.run("move", url)
        assert paths.count("/v1/moves/records/import") == 3, "a parcel that had arrived was sent again"
        assert portable(worked.json("resume")) == before


def test_work_that_follows_a_cancelled_move_goes_along_with_the_next(team, worked):
    with relay(team, ("/v1/moves/records/import", 1)) as (url, _):
        mover = worked.using(POWERCONTEXT_TOKEN=token(team))
        mover.run("move", url, status=1)
        assert worked.error("remember", "Too early", status=3)["code"] == "project_moved"
        worked.run("move", "--cancel")
        worked.git("commit", "--amend", "--message", "Reworded")
        worked.start("later")
        worked.hand_off()
        before = portable(worked.json("report", "weekly"))
        mover.run("move", url)
        assert portable(mover.json("report", "weekly")) == before


def test_ids_that_are_taken_are_refused_and_nothing_is_written_there(team, worked):
    project = worked.json("status")["items"][0]["path"][0]["scope_id"]
    stranger = worked.using(POWERCONTEXT_HOME=str(shutil.copytree(worked.data, worked.data.parent / "copy")))
    with local_api(worked) as api:
        parcels = {part: api.post(f"/v1/moves/{part}/export", {"scope_id": project}) for part in ["catalog", "records"]}
    with log_in(worked, team) as mover, log_in(stranger, team) as other:
        worked.run("move", team.url)
        assert stranger.error("move", team.url, status=3)["code"] == "import_conflict"
        stranger.run("logout", "--local")
        stranger.run("remember", "The refused copy is still open")

        def imported(api, part, scope_id, content):
            return api.request("POST", f"/v1/moves/{part}/import", {"scope_id": scope_id, "content": content})

        catalog, records = (parcel["content"] for parcel in parcels.values())
        assert imported(other, "records", project, records).code == "scope_not_found"
        assert imported(mover, "records", project, records).code == "import_conflict", "a finished move is closed"
        # The same Scopes beneath a new top-level id still belong to the first project.
        new_id = f"scp_{unique()}00"
        renamed = base64.b64encode(base64.b64decode(catalog).replace(project.encode(), new_id.encode())).decode()
        assert imported(other, "catalog", new_id, renamed).code == "import_conflict"
        assert imported(other, "catalog", new_id, catalog).code == "invalid_request"
        assert imported(other, "catalog", new_id, "not a parcel").code == "invalid_request"


def test_authors_are_no_longer_verified(team, tmp_path, repo):
    first = Server(tmp_path / "first", token="operator", env={"POWERCONTEXT_HOME": str(repo.data)})
    with first, first.client() as operator, Client(first.url, add_user(operator, "sender")) as sender:
        scope_id = create_scope(sender, "Shop")
        assert send(sender, scope_id)["author"]["verified"]
    log_in(repo, team).close()
    repo.run("--scope", scope_id, "move", team.url)
    author = repo.json("--scope", scope_id, "resume")["author"]
    assert (author["name"], author["verified"]) == ("sender", False)


def test_a_candidate_can_be_approved_and_found_after_a_move(team, repo):
    with local_api(repo) as api:
        candidate = propose(api, scope_with_outcome(api))
    with log_in(repo, team) as mover:
        repo.run("--scope", candidate["scope_id"], "move", team.url)
        mover.post("/v1/candidates/approve", candidate)
    assert "No floats" in repo.text("--scope", candidate["scope_id"], "context", "floats")
    assert [hit["kind"] for hit in repo.json("search", "Shipped", "--all")["items"]] == ["outcome"]


def test_a_credential_stops_a_move_unless_it_is_allowed(team, project):
    project.run("--allow-secret", "remember", f"The key is ghp_{unique()}{unique()[:12]}")
    mover = project.using(POWERCONTEXT_TOKEN=token(team))
    assert mover.error("move", team.url)["code"] == "secret_detected"
    project.run("remember", "The local copy is open again")
    mover.run("--allow-secret", "move", team.url)


def test_a_project_of_the_first_release_moves(team, machine):
    shutil.copytree(RELEASE / "data", machine.data)
    reads = [["--scope", "parser", *read] for read in [["resume"], ["context", "金额"], ["stats"]]]
    before = [portable(machine.json(*read)) for read in reads]
    mover = machine.using(POWERCONTEXT_TOKEN=token(team))
    mover.run("--scope", "parser", "move", team.url)
    assert [portable(mover.json("--server-url", team.url, *read)) for read in reads] == before
