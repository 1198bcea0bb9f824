"""A team of four on the split deployment, from their laptops to the day that one of them leaves."""

import pytest

from faults.receiver import Receiver
from python.machine import new_machine
from support import Client, Split, oceanbase_urls, shared_socket, wait_until

# What the product promises, in seconds.
REVOKED_WITHIN = 5


@pytest.fixture
def laptop(tmp_path):
    def make(name):
        (tmp_path / name).mkdir()
        return new_machine(tmp_path / name)

    return make


def solo_project(machine, name, work):
    repo = (machine / name).repository()
    repo.commit("first")
    repo.run("init")
    scope_id = repo.start(work)
    repo.commit(f"Begin the {work}")
    repo.hand_off()
    return repo, scope_id


def test_a_team_of_four(tmp_path, laptop):
    databases = oceanbase_urls(shared_socket())
    with Receiver() as chat, Split(tmp_path, databases, replicas=2, token="operator", flags=chat.flags) as split:
        first, second = (gateway.url for gateway in split["gateway"])
        operator = laptop("operator").using(POWERCONTEXT_SERVER_URL=first, POWERCONTEXT_TOKEN="operator")
        names = ["sender", "colleague", "receiver", "leaver"]
        tokens = {name: operator.json("user", "add", name)["token"] for name in names}

        # Two move their own projects in, each through another replica, and neither sees the other's.
        shop, parser = solo_project(laptop("sender"), "shop", "parser")
        blog, theme = solo_project(laptop("colleague"), "blog", "theme")
        for name, repo, url in [("sender", shop, first), ("colleague", blog, second)]:
            repo.run("login", url, stdin=tokens[name].encode())
            repo.run("move", url)
        assert [item["scope_id"] for item in shop.json("status", "--all")["items"]] == [parser]
        assert [item["scope_id"] for item in blog.json("status", "--all")["items"]] == [theme]

        # One hands work to a third, who sees it in the inbox and at the start of an agent's session.
        shop.run("grant", "receiver", "contributor")
        shop.run("grant", "leaver", "viewer")
        shop.hand_off("--to", "receiver", "--after", "1", state="Quotes and commas are handled")
        chat.wait_for(parser, standing="ready", waiting_on="receiver")
        clone = laptop("receiver")
        clone.git("clone", shop.path.as_uri(), "shop")
        clone /= "shop"
        clone.run("login", second, stdin=tokens["receiver"].encode())
        clone.run("attach", shop.json("status")["items"][0]["path"][0]["scope_id"])
        assert [(it["scope_id"], it["standing"]) for it in clone.json("inbox")["items"]] == [(parser, "ready")]
        assert "Parser" in clone.hook()

        # The third asks, is answered, accepts and finishes.
        clone.run("scope", "use", "parser")
        clone.run("ack", "needs-clarification", "--revision", "2", "--message", "Which dialect?")
        assert [it["reason"] for it in shop.json("inbox")["items"]] == ["Which dialect?"]
        shop.run("answer", "Semicolons")
        assert "Semicolons" in clone.text("resume")
        clone.run("ack", "accepted", "--revision", "3", "--live-state", "--capability", "--authorization")
        clone.commit("Handle escapes")
        clone.run("outcome", "succeeded", "--summary", "Escapes are handled")
        assert [it["standing"] for it in shop.json("inbox")["items"]] == ["in_review"]
        clone.run("done")
        finished = shop.json("resume")
        assert (finished["standing"], finished["author"]["name"]) == ("done", "receiver")
        assert finished["author"]["verified"]
        assert shop.json("inbox")["items"] == clone.json("inbox")["items"] == []
        chat.wait_for(parser, standing="done")
        assert chat.delivered(theme) == [], "a standing that came with a move is no news"

        # The fourth is revoked, and is out on both replicas.
        def statuses():
            found = []
            for url in [first, second]:
                with Client(url, tokens["leaver"]) as api:
                    found.append(api.request("POST", "/v1/work/resume", {"scope_id": parser}).status)
            return found

        assert statuses() == [200, 200]
        operator.run("user", "revoke", "leaver")
        wait_until(lambda: statuses() == [401, 401], "the token to end", REVOKED_WITHIN)
