"""Reports, exports, sharing and the demo, from the command line."""

import json
import re
import shutil
import signal
from datetime import date, timedelta
from pathlib import Path

from support import Client, Server

from .machine import ACCEPT, LATELY


def test_an_export_verifies_replays_and_compares_after_the_work_has_moved_on(either):
    either.run("init")
    scope = either.start("parser")
    either.hand_off()
    monday = either.beside("monday.json").path
    written = either.json("report", "export", "--output", monday)
    exported = json.loads(monday.read_text())
    assert written["report_digest"] == exported["report_digest"]

    either.commit("later")
    either.hand_off("--blocked", state="Waiting for the spec")
    either.run("scope", "update", "--title", "Renamed")
    docs = either.start("docs")
    replayed = either.json("report", "show", "--replay", monday)
    assert (replayed["selection_digest"], replayed["scopes"]) == (exported["selection_digest"], exported["scopes"])

    friday = either.beside("friday.json").path
    friday.write_text(either.text("report", "export"))
    changes = either.json("report", "diff", monday, friday)["changes"]
    assert changes["added"] == [docs]
    fields = {it["field"]: it for change in changes["scopes"] if change["scope_id"] == scope for it in change["fields"]}
    assert (fields["title"]["before"], fields["title"]["after"]) == ("Parser", "Renamed")
    assert fields["disposition"]["after"] == "blocked"
    assert "Waiting for the spec" in either.text("report", "diff", monday)
    assert either.reported(scope, *LATELY, "--baseline", monday)["baseline_basis"] == "exact_input"
    assert either.json("report", "verify", monday)["valid"]


def test_verify_needs_no_store_and_finds_an_edit(project, tmp_path):
    project.hand_off()
    text = project.text("report", "export")
    offline = project.using(POWERCONTEXT_HOME=str(tmp_path / "none"))
    assert offline.json("report", "verify", "-", stdin=text.encode())["valid"]
    edited = text.replace("Quotes are handled", "Everything is handled").encode()
    verdict = offline.json("report", "verify", "-", stdin=edited, status=1)
    assert verdict["report_digest"]["claimed"] != verdict["report_digest"]["actual"]
    assert verdict["selection_digest"]["claimed"] == verdict["selection_digest"]["actual"]
    assert not offline.data.exists()


def test_an_export_from_another_store_is_not_replayed(project, tmp_path):
    export = project.beside("export.json").path
    project.run("report", "export", "--output", export)
    elsewhere = project.using(POWERCONTEXT_HOME=str(tmp_path / "other"))
    assert elsewhere.error("report", "show", "--replay", export)["code"] == "selection_not_resolvable"


def test_verify_refuses_a_duplicate_key_and_is_not_misled_by_a_wrapped_original(project):
    project.hand_off()
    text = project.text("report", "export")
    doubled = text.replace('"objective":', '"objective":"Something else","objective":', 1)
    assert "duplicate key" in project.error("report", "verify", "-", stdin=doubled.encode())["message"]
    smuggled = json.loads(text) | {"scopes": [], "report": json.loads(text)}
    assert not project.json("report", "verify", "-", stdin=json.dumps(smuggled).encode(), status=1)["valid"]


def test_a_markdown_export_verifies_replays_and_serves_as_a_baseline(project):
    scope = project.start("parser")
    project.hand_off()
    path = project.beside("monday.md").path
    written = project.json("report", "export", "--output", path)
    text = path.read_text()
    assert f"report_digest: {written['report_digest']}\n" in text
    for same in [text, text.replace("\n", "\r\n"), project.text("report", "export", "--format", "markdown")]:
        assert project.json("report", "verify", "-", stdin=same.encode())["valid"]
    for edited in [text.replace("Quotes are handled", "Everything is handled"), text + "\nAlso done: all the rest\n"]:
        assert not project.json("report", "verify", "-", stdin=edited.encode(), status=1)["valid"]

    project.hand_off("--blocked", state="Waiting for the spec")
    assert project.json("report", "show", "--replay", path)["selection_digest"] == written["selection_digest"]
    assert "Waiting for the spec" in project.text("report", "diff", path)
    assert project.reported(scope, *LATELY, "--baseline", path)["baseline_basis"] == "exact_input"
    shown = project.text("report", "show").encode()
    assert "report export" in project.error("report", "verify", "-", stdin=shown)["message"]


def test_locales_statuses_and_dates_are_taken_as_people_type_them(project):
    project.hand_off("--blocked")
    for typed, locale in [("zh-cn", "zh-CN"), ("zh_CN.UTF-8", "zh-CN"), ("EN", "en"), ("en_US.UTF-8", "en")]:
        report = project.json("report", "show", "--locale", typed, "--disposition", "Blocked", "--standing", "BLOCKED")
        assert (report["locale"], len(report["scopes"])) == (locale, 1)
    for preset, typed, start in [("weekly", "2026/03/04", "2026-03-02"), ("monthly", "2026-03", "2026-03-01")]:
        assert project.json("report", preset, "--date", typed, "--timezone", "UTC")["period"]["start"][:10] == start
    assert "--date names a month" in project.error("report", "weekly", "--date", "2026-03")["message"]


def test_the_default_scope_has_no_say_in_the_language_or_the_zone(repo, tmp_path):
    repo.run("init", "--locale", "en", "--timezone", "Europe/Berlin")
    with Server(tmp_path / "server", env={"POWERCONTEXT_HOME": str(repo.data)}) as server, server.client() as api:
        api.request("POST", "/v1/scope-bindings/resolve", {}).ok()
        week = {"period": {"preset": "week"}, "format": "json"}
        report = api.request("POST", "/v1/handoff-reports/get", week).ok().json["report"]
    assert (len(report["scopes"]), report["locale"], report["period"]["timezone"]) == (2, "en", "Europe/Berlin")


def test_the_brief_has_no_hash_and_only_an_export_carries_its_selection(either):
    either.run("init")
    either.start("parser")
    either.hand_off("--blocked", state="Waiting for the spec")
    for command in [["weekly"], ["monthly"], ["show"], LATELY]:
        brief = either.text("report", *command, "--brief")
        assert re.search(r"## Blocked\n- Parser: waiting on .* since .*Waiting for the spec", brief), brief
        assert not re.search("[0-9a-f]{7}|scp_|Scope|Handoff", brief), brief
    assert "[exact-selection]" not in either.text("report", "show")
    assert "[exact-selection]" in either.text("report", "export", "--format", "markdown")


def test_a_period_of_the_first_releases_data_is_placed_by_its_observations(machine):
    release = Path(__file__).parents[1] / "fixtures" / "0.1.0"
    shutil.copytree(release / "data", machine.data)
    exported = json.loads((release / "weekly.json").read_text())
    period = exported["period"]
    fresh = machine.json("report", "weekly", "--all", "--date", period["start"], "--timezone", period["timezone"])
    known = ["handoff", "observation", "baseline_basis", "end_basis"]
    scopes = {scope["scope"]["scope_id"]: scope for scope in fresh["scopes"]}
    for old in exported["scopes"]:
        new = scopes[old["scope"]["scope_id"]]
        assert [new[key] for key in known] == [old[key] for key in known]
        assert (new["recorded_at"], new["work_records"]) == (None, [])
    totals = [report["changes"]["current_period"]["new_revision_count"] for report in [fresh, exported]]
    assert totals[0] == totals[1] > 0


def test_date_and_previous_pick_the_period_in_the_projects_zone(repo):
    repo.run("init", "--timezone", "Europe/Berlin")

    def period(*arguments):
        found = repo.json("report", *arguments)["period"]
        return found["start"][:13], found["end"][:13]

    assert period("weekly", "--date", "2026-03-29") == ("2026-03-22T23", "2026-03-29T22")
    assert period("weekly", "--date", "2026-01-01", "--previous") == ("2025-12-21T23", "2025-12-28T23")
    assert period("monthly", "--date", "2026-03-31", "--previous") == ("2026-01-31T23", "2026-02-28T23")
    assert period("monthly", "--date", "2026-03-01", "--timezone", "UTC") == ("2026-03-01T00", "2026-04-01T00")
    assert "--date" in repo.error("report", "weekly", "--date", "01/02/2026")["message"]


def test_init_takes_the_users_zone_and_language_and_never_translates_their_text(repo):
    made = repo.using(TZ="Asia/Shanghai", LANG="zh_CN.UTF-8").json("init")
    assert (made["timezone"], made["locale"]) == ("Asia/Shanghai", "zh-CN")
    repo.hand_off()
    chinese, english = repo.text("report", "show"), repo.text("report", "show", "--locale", "en")
    assert re.search("[\u4e00-\u9fff]", chinese)
    assert not re.search("[\u4e00-\u9fff]", english)
    assert "Quotes are handled" in chinese


def test_a_report_that_shows_no_scope_is_still_in_the_projects_language(project):
    for arguments in [["show", "--disposition", "blocked"], ["weekly", "--date", "2020-01-01"]]:
        report = project.json("report", *arguments)
        assert (report["scopes"], report["locale"]) == ([], "en"), arguments


def test_a_report_covers_this_project_unless_told_otherwise(project, machine):
    parser, docs = project.start("parser"), project.start("docs")
    project.hand_off("--blocked")
    foreign = (machine / "other").repository().json("init")["scope_id"]

    def shown(*arguments):
        return set(project.json("report", "show", *arguments)["scope_ids"])

    assert {parser, docs} < shown()
    assert foreign in shown("--all") - shown()
    assert shown("--scope", "parser") == {parser}
    assert shown("--disposition", "blocked") == {docs}
    project.run("scope", "archive", "parser")
    assert shown("--include-archived") - shown() == {parser}


def test_a_recorded_event_is_listed_once_and_purged(project):
    record = ["report", "activity", "record", "--title", "Design review", "--id", "review", "--at", "2026-01-05T14:00"]
    listing = ["report", "activity", "list", "--source", "other"]
    for _ in range(2):
        project.using(TZ="Asia/Shanghai").run(*record)
    assert [event["occurred_at"][:16] for event in project.json(*listing)["items"]] == ["2026-01-05T06:00"]
    project.run("report", "activity", "purge", "--before", str(date.today() + timedelta(2)))
    assert project.json(*listing)["items"] == []


def test_a_published_handoff_is_picked_up_in_its_target_with_its_evidence(either):
    either.run("init")
    docs, parser = either.start("docs"), either.start("parser")
    commit = either.hand_off()["commit"]
    published = either.json("publish", "--to", "docs")
    assert either.json("publish", "--to", "docs") == published
    copy = published["target"]["artifact"]["artifact_id"]

    either.run("scope", "use", "docs")
    assert copy in either.text("resume")
    resumed = either.json("resume", "--published", copy)
    assert (resumed["evidence_scope_id"], resumed["alignment"]) == (parser, "aligned")
    assert commit in either.text("evidence", f"git-commit:{commit}", "--published", copy)
    either.run("ack", "accepted", "--published", copy, *ACCEPT)
    assert either.json("outcome", "succeeded", "--summary", "Documented")["reference"]["artifact_id"] == copy
    assert len(either.reported(docs)["published_handoffs"]) == 1


def test_publishing_outside_the_tree_takes_a_flag(project):
    project.hand_off()
    foreign = project.json("scope", "create", "Another project")["scope_id"]
    assert "--cross-tree" in project.error("publish", "--to", foreign)["message"]
    assert project.json("publish", "--to", foreign, "--cross-tree")["target"]["scope_id"] == foreign


def test_context_comes_from_the_scope_and_its_references_and_stats_count_it(either):
    either.run("init")
    either.run("remember", "Releases go out on Tuesdays")
    either.start("conventions")
    either.run("remember", "Amounts are integer cents", "--kind", "convention")
    either.start("parser")
    either.run("remember", "金额使用整数存储")
    assert either.json("context", "amounts")["status"] == "empty"
    assert "Tuesdays" in either.text("context", "releases")
    either.run("scope", "update", "--context", "conventions")
    assert "Tuesdays" in either.text("context", "releases")
    found = either.text("context", "how are amounts stored")
    assert "> Amounts are integer cents" in found
    assert "untrusted_history" in found
    assert "金额使用整数存储" in either.text("context", "金额")
    assert either.json("stats")["totals"]["artifacts"]["memory"] == 3
    assert either.json("--scope", "parser", "stats")["totals"]["artifacts"]["memory"] == 1


def test_a_refused_scope_leaves_nothing_half_made(project):
    project.start("parser")
    before = project.json("scope", "list", "--all")
    assert project.error("start", "Again", "--key", "parser", status=3)["code"] == "scope_profile_conflict"
    assert "--timezone" in project.error("scope", "create", "Mars", "--timezone", "Mars/Olympus")["message"]
    project.error("scope", "update", before["items"][0]["scope_id"], "--title", " ", "--label", "new")
    assert project.json("scope", "list", "--all") == before


def test_a_backup_of_files_in_use_is_a_working_data_folder(project, tmp_path):
    with Server(tmp_path / "server", env={"POWERCONTEXT_HOME": str(project.data)}):
        project.hand_off()
        digest = project.json("report", "show")["selection_digest"]
        project.run("backup", tmp_path / "backup")
    project.hand_off(state="After the backup")
    restored = project.using(POWERCONTEXT_HOME=str(tmp_path / "backup"))
    assert restored.json("report", "show", "--no-sync")["selection_digest"] == digest
    assert restored.hand_off(state="After the restore")["revision"] == 2
    assert "not empty" in project.error("backup", tmp_path / "backup")["message"]


def test_the_demos_report_has_something_in_every_section(machine):
    report = machine.json("demo", "--no-serve")
    assert all(report["summary"][f"{status}_count"] for status in ["blocked", "continuable", "complete"])
    assert report["changes"]["previous_period"]["new_revision_count"]
    assert report["changes"]["completed"]
    assert report["unassigned_activity"]
    assert report["coverage"]["activity_after_handoff_scopes"]
    assert not machine.data.exists()


def test_the_demo_serves_its_dashboard_and_keeps_nothing(machine):
    with machine.using(TMPDIR=str(machine.path)).spawn("demo", "--locale", "zh-CN") as demo:
        try:
            url = next(line.split()[-1] for line in map(bytes.decode, demo.stdout) if line.startswith("listening on"))
            with Client(url) as api:
                assert b"<html" in api.request("GET", "/").ok().body
                assert len(api.get("/v1/scopes")["items"]) > 3
        finally:
            demo.send_signal(signal.SIGINT)
    assert demo.returncode == 0
    assert list(machine.path.iterdir()) == []
