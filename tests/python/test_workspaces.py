"""Which Scope a checkout belongs to, as it is renamed, cloned, copied, forked and split."""

import shutil

import pytest

from .machine import LATELY, contents


def candidates(folder):
    found = folder.json("report", "workspace", "detect")["candidates"]
    return [(candidate["scope_id"], candidate["strength"]) for candidate in found]


def is_unbound(folder):
    return folder.error("scope", "show")["code"] == "workspace_not_bound"


def test_a_renamed_folder_keeps_its_binding(project):
    scope = project.start("parser")
    project.path.rename(project.beside("renamed").path)
    assert project.beside("renamed").json("resume")["scope_id"] == scope


def test_init_twice_changes_nothing(repo):
    first, second = repo.json("init"), repo.json("init")
    assert (second["scope_id"], second["created"]) == (first["scope_id"], False)


def test_a_fresh_clone_gets_candidates_and_needs_an_attach(repo):
    root = repo.json("init")["scope_id"]
    clone = repo.clone("second")
    assert candidates(clone) == [(root, "strong")]
    assert is_unbound(clone)
    assert root in clone.error("init", status=3)["message"]
    assert clone.json("attach")["scope_id"] == root


def test_a_copy_gets_a_new_id_and_needs_an_attach(repo):
    made = repo.json("init")
    scope = repo.start("parser")
    copy = repo.beside("copy")
    shutil.copytree(repo.path, copy.path)
    assert "copy" in copy.error("resume")["message"]
    attached = copy.json("attach")
    assert attached["scope_id"] == made["scope_id"]
    assert attached["workspace_instance_id"] != made["workspace_instance_id"]
    assert repo.json("resume")["scope_id"] == scope


def test_a_fork_is_offered_a_scope_of_its_own(repo):
    repo.git("remote", "add", "origin", "git@git.example.com:upstream/shop.git")
    root = repo.json("init")["scope_id"]
    fork = repo.clone("fork")
    fork.git("remote", "set-url", "origin", "git@git.example.com:other/shop.git")
    assert candidates(fork) == [(root, "weak")]
    assert fork.error("attach", status=3)["code"] == "workspace_binding_ambiguous"
    assert fork.json("init")["scope_id"] != root


def test_each_linked_worktree_has_its_own_id_and_binding(project):
    main = project.json("start", "Main")
    linked = project.worktree("linked")
    assert is_unbound(linked)
    other = linked.json("start", "Linked")
    assert other["workspace_instance_id"] != main["workspace_instance_id"]
    assert other["parent_scope_id"] == main["parent_scope_id"]
    assert [folder.json("resume")["scope_id"] for folder in [project, linked]] == [main["scope_id"], other["scope_id"]]


def test_a_monorepos_parts_differ_by_subpath(repo):
    scopes = {}
    for part in ["api", "web"]:
        repo.commit(part, file=f"{part}/src/main.txt")
        scopes[part] = repo.json("init", "--subpath", part)["scope_id"]
    assert scopes["api"] != scopes["web"]
    assert is_unbound(repo)
    repo.commit("api only", file="api/more.txt")
    clone = repo.clone("second")
    for part, scope in scopes.items():
        assert (repo / part / "src").json("resume")["scope_id"] == scope
        assert ("api only" in (repo / part).text("report", *LATELY)) == (part == "api")
        assert clone.json("attach", "--subpath", part)["scope_id"] == scope


def test_a_folder_without_git_has_no_candidates_and_is_bound_by_naming_a_scope(project, machine):
    scope = project.start("parser")
    notes = machine / "elsewhere" / "shop"
    (notes / "inner").path.mkdir(parents=True)
    assert candidates(notes) == []
    assert notes.error("attach")["code"] == "workspace_not_bound"
    notes.run("attach", "parser")
    assert (notes / "inner").hand_off()["scope_id"] == scope
    assert project.json("resume")["alignment"] == "unknown"


def test_equal_names_alone_associate_nothing(project, machine):
    namesake = (machine / "elsewhere" / "shop").repository()
    namesake.commit("unrelated")
    assert candidates(namesake) == []
    assert namesake.json("init")["created"]


def test_detaching_keeps_the_handoffs(project):
    scope = project.hand_off()["scope_id"]
    project.run("report", "workspace", "detach")
    assert is_unbound(project)
    project.run("attach", scope)
    assert project.json("resume")["revision"] == 1


@pytest.mark.parametrize("remote", ["ssh://git@git.example.com/o/r", "https://user:s3cr3t@GIT.EXAMPLE.COM/o/r/"])
def test_spellings_of_one_remote_match_and_no_secret_or_path_is_stored(repo, machine, remote):
    repo.git("remote", "add", "origin", "git@git.example.com:o/r.git")
    root = repo.json("init")["scope_id"]
    other = (machine / "other").repository()
    other.git("remote", "add", "origin", remote)
    other.commit("work")
    attached = other.run("--json", "attach")
    assert root in attached.stdout
    other.hand_off()
    kept = [*contents(machine.data).values(), *contents(other.path / ".git/powercontext").values()]
    for content in [*kept, (attached.stdout + attached.stderr).encode()]:
        assert b"s3cr3t" not in content
        assert bytes(machine.path) not in content
