"""Signed webhooks: what they say, and that they arrive whatever fails meanwhile."""

import pytest

from faults.committers import Committers
from faults.receiver import Receiver
from support import Server, Split, create_scope, oceanbase_urls, shared_socket, wait_until


@pytest.fixture
def receiver():
    with Receiver() as running:
        yield running


def step(api, name, scope_id, author="sender", **fields):
    return api.post(f"/v1/work/{name}", {"scope_id": scope_id, "author": {"name": author}, **fields})


def send(api, scope_id, **fields):
    return step(api, "hand-off", scope_id, objective="Refund orders", state=["Cards work"], **fields)


def test_each_standing_is_posted_once_and_old_ones_are_not(tmp_path, receiver):
    with Server(tmp_path) as server, server.client() as api:
        old = create_scope(api, "Old")
        send(api, old)
    with Server(tmp_path, *receiver.flags) as server, server.client() as api:
        scope_id = create_scope(api, "Refunds <!channel>", parent_scope_id=create_scope(api, "Shop"))
        send(api, scope_id, to="reviewer", next_action="Add\nvouchers")
        ready = receiver.wait_for(scope_id, type="standing.changed", standing="ready", waiting_on="reviewer")
        assert ready["text"] == "Shop / Refunds &lt;!channel&gt; is ready, waiting on reviewer: Add vouchers"
        assert ready["title"] == "Refunds <!channel>"

        for quiet in [old, scope_id]:
            api.post("/v1/memory/remember", {"scope_id": quiet, "kind": "fact", "text": "No standing changes"})
        step(api, "acknowledge", scope_id, "reviewer", revision=1, status="needs_clarification", message="Which?")
        receiver.wait_for(scope_id, standing="question", waiting_on="sender", reason="Which?")
        step(api, "close", scope_id)
        receiver.wait_for(scope_id, standing="done", waiting_on=None)

    assert [post.notice["standing"] for post in receiver.posts] == ["ready", "question", "done"]
    assert len({post.id for post in receiver.posts}) == 3


def test_a_refused_post_is_sent_again_under_the_same_id(tmp_path, receiver):
    receiver.status = 503
    with Server(tmp_path, *receiver.flags) as server, server.client() as api:
        scope_id = create_scope(api, "Refunds")
        send(api, scope_id)
        wait_until(lambda: len(receiver.posts) >= 2, "a second attempt")
        receiver.status = 200
        receiver.wait_for(scope_id, standing="ready")
        assert len({post.id for post in receiver.posts}) == 1
        assert "answered 503" in server.log()
        assert "private-path" not in server.log()


def test_commits_go_on_while_the_receiver_hangs_and_the_senders_die(tmp_path, receiver):
    with Split(tmp_path, oceanbase_urls(shared_socket()), flags=receiver.flags) as split, split.client() as api:
        receiver.awake.clear()
        finished = create_scope(api, "Finished meanwhile")
        with Committers(split) as committers:
            send(api, finished)
            wait_until(lambda: receiver.hung, "a post to hang")
            committers.make_progress()
            split["handoff-read"][0].kill()
            committers.make_progress()
            step(api, "close", finished)
        receiver.awake.set()

        with split.another("handoff-read"), split.another("handoff-read"):
            receiver.wait_for(finished, standing="done")
            for scope_id, head in committers.heads.items():
                receiver.wait_for(scope_id, standing="ready", revision=head)
            later = create_scope(api, "Later")
            send(api, later)
            receiver.wait_for(later, standing="ready")
        assert len(receiver.posts) == 4, "two replicas both sent, or an outdated standing was sent"


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--webhook-url", "127.0.0.1", "--webhook-secret", "a2V5"], "http or https"),
        (["--webhook-url", "http://127.0.0.1:1", "--webhook-secret", "not base64"], "Base64"),
        (["--webhook-url", "http://127.0.0.1:1", "--webhook-secret", "a2V5", "--no-reports"], "--no-reports"),
    ],
)
def test_unusable_flags_stop_the_start(machine, flags, cause):
    assert cause in machine.run("server", "run", "--port", "0", *flags, status=1).stderr
