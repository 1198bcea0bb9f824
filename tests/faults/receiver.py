"""A webhook receiver on loopback. It checks each post with the Standard Webhooks library."""

import base64
import secrets
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Self

from standardwebhooks import Webhook

from support import Json, wait_until


@dataclass(frozen=True)
class Post:
    id: str
    notice: Json
    status: int


class Receiver:
    """It answers with `status`. While `awake` is clear it hangs, and then drops the connection."""

    def __init__(self) -> None:
        secret = f"whsec_{base64.b64encode(secrets.token_bytes(32)).decode()}"
        self.status = 200
        self.posts: list[Post] = []
        self.hung = 0
        self.awake = threading.Event()
        self.awake.set()
        receiver = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                body = self.rfile.read(int(self.headers["content-length"]))
                if not receiver.awake.is_set():
                    receiver.hung += 1
                    receiver.awake.wait()
                    return
                post = Post(
                    self.headers["webhook-id"], Webhook(secret).verify(body, dict(self.headers)), receiver.status
                )
                self.send_response(post.status)
                self.send_header("content-length", "0")
                self.end_headers()
                receiver.posts.append(post)

            def log_message(self, format: str, *args: object) -> None:
                """Keeps the tests' output clean."""

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}/hooks/private-path"
        self.flags = ["--webhook-url", self.url, "--webhook-secret", secret]

    def __enter__(self) -> Self:
        threading.Thread(target=self._server.serve_forever).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.awake.set()
        self._server.shutdown()
        self._server.server_close()

    def delivered(self, scope_id: str) -> list[Json]:
        return [post.notice for post in self.posts if post.status == 200 and post.notice["scope_id"] == scope_id]

    def wait_for(self, scope_id: str, **fields: Json) -> Json:
        """The Scope's last notice, once it has these fields."""

        def last() -> Json:
            notices = self.delivered(scope_id)
            return notices[-1] if notices and fields.items() <= notices[-1].items() else None

        return wait_until(last, f"a notice with {fields}")
