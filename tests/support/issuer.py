"""npm's oidc-provider, on loopback."""

import base64
import os
import subprocess
from functools import cache
from pathlib import Path
from urllib.parse import urlencode

from support.process import Process, free_port

FOLDER = Path(__file__).parent / "oidc"


@cache
def _install() -> None:
    if not (FOLDER / "node_modules" / "oidc-provider").exists():
        subprocess.run(["npm", "ci", "--no-audit", "--no-fund"], cwd=FOLDER, check=True)


class Issuer(Process):
    """Each start has a new key. Its clients are `member`, `newcomer`, and `brief`, whose tokens last a second."""

    def __init__(self, folder: Path, algorithm: str = "RS256") -> None:
        _install()
        port = free_port()
        super().__init__(
            ["node", FOLDER / "provider.js", str(port), algorithm], {"PATH": os.environ["PATH"]}, folder, port
        )
        self.ready_path = "/.well-known/openid-configuration"

    def issue(self, name: str, audience: str) -> str:
        form = urlencode({"grant_type": "client_credentials", "resource": audience}).encode()
        headers = {
            "Content-Type": "application/x-www-form-urlencoded",
            "Authorization": f"Basic {base64.b64encode(f'{name}:secret'.encode()).decode()}",
        }
        with self.client() as api:
            return str(api.request("POST", "/token", form, headers).ok().json["access_token"])
