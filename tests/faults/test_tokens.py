"""The operator's tokens: rotating one as docs/operations.md says to, and the one for metrics."""

from faults.committers import Committers
from support import CALLS, Server, Split, report

OLD, NEW = "the-old-token-of-the-operator", "the-new-token-of-the-operator"


def test_no_call_between_services_fails_while_the_token_is_rotated(tmp_path):
    with Split(tmp_path, {}, replicas=2, token=OLD) as split:
        first, second = split["gateway"]

        def restart(server, token, previous):
            assert server.stop() == 0
            server.env.pop("POWERCONTEXT_PREVIOUS_TOKEN", None)
            server.env |= {"POWERCONTEXT_TOKEN": token} | (
                {"POWERCONTEXT_PREVIOUS_TOKEN": previous} if previous else {}
            )
            server.token = token
            server.start()

        for token, previous in [(OLD, NEW), (NEW, OLD), (NEW, None)]:
            # One gateway has taken the step and the other has not, while the services take it one by one.
            restart(first, token, previous)
            with Committers(first, clients=1) as ahead, Committers(second, clients=1) as behind:
                for replica in (replica for name in CALLS if name != "gateway" for replica in split[name]):
                    restart(replica, token, previous)
                    for gateway, committers in [(first, ahead), (second, behind)]:
                        committers.make_progress(2)
                        with gateway.client() as api:
                            assert len(report(api, *committers.heads)["scopes"]) == 1
            restart(second, token, previous)

        first.token = OLD
        assert first.probe("/v1/scopes") == 401


def test_the_metrics_token_opens_the_metrics_and_nothing_else(tmp_path):
    with Server(tmp_path, "--metrics-token", "for-prometheus", token=OLD) as server:
        server.token = "for-prometheus"
        assert server.probe("/metrics") == 200
        for path in ["/v1/scopes", "/openapi.json", "/mcp", "/metrics/../v1/scopes"]:
            assert server.probe(path) == 401, path
