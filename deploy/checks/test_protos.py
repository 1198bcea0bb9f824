import json
import shutil
from functools import partial

import pytest

from checks.render import ROOT, TOKEN, tool
from support import Server

# Each release's protos as `buf build proto --exclude-source-info` gave them, so that a shallow clone has them too.
RELEASES = sorted((ROOT / "deploy" / "checks" / "released").glob("*.binpb"))


def test_the_protos_pass_buf_lint(tmp_path):
    assert tool(tmp_path, "buf", "lint", ROOT / "proto") == ""


def test_grpcurl_finds_and_calls_the_services_by_reflection(tmp_path):
    with Server(tmp_path, token=TOKEN) as server:
        address = f"127.0.0.1:{server.port}"
        anonymous = partial(tool, tmp_path, "grpcurl", "-plaintext")
        grpcurl = partial(anonymous, "-H", f"authorization: Bearer {TOKEN}")

        services = ["ScopeCatalog", "Continuity", "HandoffRead", "ActivityIngest", "ReportAssembler"]
        assert {f"powercontext.v1.{name}" for name in services} <= set(grpcurl(address, "list").split())
        request = json.dumps({"title": "账单", "summary": "By grpcurl", "idempotency_key": "one"})
        created = json.loads(grpcurl("-d", request, address, "powercontext.v1.ScopeCatalog/CreateScope"))
        report = json.loads(grpcurl(address, "powercontext.v1.ReportAssembler/AssembleReport"))
        assert created["scopeId"] in report["scopeIds"]
        assert json.loads(grpcurl(address, "grpc.health.v1.Health/Check")) == {"status": "SERVING"}
        with pytest.raises(RuntimeError, match="Unauthenticated"):
            anonymous(address, "list")


@pytest.mark.parametrize("release", RELEASES or [None], ids=lambda path: path and path.stem)
def test_the_protos_break_no_release(tmp_path, release):
    assert release, "deploy/checks/released holds no image"
    assert tool(tmp_path, "buf", "breaking", ROOT / "proto", "--against", release) == ""

    broken = shutil.copytree(ROOT / "proto", tmp_path / "proto")
    scope = broken / "powercontext" / "v1" / "scope.proto"
    scope.write_text(scope.read_text().replace(" string scope_id = 1", " string scope_id = 999", 1))
    with pytest.raises(RuntimeError, match="was deleted"):
        tool(tmp_path, "buf", "breaking", broken, "--against", release)
