"""A keep-alive HTTP/1.1 client, lean enough to time replies that take a few hundred microseconds."""

import json
import socket
import ssl
import time
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from io import BufferedReader
from typing import Any, Self
from urllib.parse import urlsplit

Json = Any

# Servers close an idle connection, the original after 5 seconds.
_LONGEST_IDLE = 4


def encode(value: Json) -> bytes:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode()


@dataclass
class Reply:
    status: int
    headers: dict[bytes, bytes]
    body: bytes

    @cached_property
    def json(self) -> Json:
        return json.loads(self.body)

    @property
    def code(self) -> str:
        """The error's stable code."""
        return str(self.json["error"]["code"])

    def header(self, name: str) -> str | None:
        value = self.headers.get(name.lower().encode())
        return None if value is None else value.decode().strip()

    def ok(self) -> Self:
        if self.status >= 300:
            raise Refused(self)
        return self


class Refused(Exception):
    def __init__(self, reply: Reply) -> None:
        super().__init__(f"{reply.status} {reply.body[:600].decode(errors='replace')}")
        self.reply = reply


class Client:
    """One connection, for one thread. It never retries: a broken link raises OSError, and the next call reconnects."""

    def __init__(
        self,
        url: str,
        token: str | None = None,
        *,
        timeout: float = 60,
        tls: ssl.SSLContext | None = None,
    ) -> None:
        self._url = urlsplit(url)
        self._timeout = timeout
        self._tls = tls
        self._headers = {"Host": self._url.netloc, "Content-Type": "application/json"}
        if token:
            self._headers["Authorization"] = f"Bearer {token}"
        self._link: tuple[socket.socket, BufferedReader] | None = None
        self._last_used = time.monotonic()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._link:
            for end in self._link:
                end.close()
        self._link = None

    def get(self, path: str) -> Json:
        return self.request("GET", path).ok().json

    def post(self, path: str, body: Json) -> Json:
        return self.request("POST", path, body).ok().json

    def request(self, method: str, path: str, body: Json = None, headers: Mapping[str, str] | None = None) -> Reply:
        """Any status is returned. A body of bytes is sent as it is."""
        return self.send(self.message(method, path, body, headers))

    def message(self, method: str, path: str, body: Json = None, headers: Mapping[str, str] | None = None) -> bytes:
        payload = b"" if body is None else body if isinstance(body, bytes) else encode(body)
        fields = {**self._headers, "Content-Length": str(len(payload)), **(headers or {})}
        head = "".join(f"{name}: {value}\r\n" for name, value in fields.items())
        return f"{method} {path} HTTP/1.1\r\n{head}\r\n".encode() + payload

    def send(self, message: bytes) -> Reply:
        if time.monotonic() - self._last_used > _LONGEST_IDLE:
            self.close()
        self.write(message)
        reply = self.read()
        self._last_used = time.monotonic()
        return reply

    def write(self, data: bytes) -> None:
        try:
            self._connected()[0].sendall(data)
        except OSError:
            self.close()
            raise

    def read(self) -> Reply:
        try:
            reply = _read_reply(self._connected()[1])
        except OSError:
            self.close()
            raise
        if reply.header("connection") == "close":
            self.close()
        return reply

    def _connected(self) -> tuple[socket.socket, BufferedReader]:
        if not self._link:
            link = socket.create_connection((self._url.hostname, self._url.port or 80), self._timeout)
            link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            if self._tls:
                link = self._tls.wrap_socket(link, server_hostname=self._url.hostname)
            self._link = link, BufferedReader(link.makefile("rb", 0), 1 << 16)
        return self._link


def _read_reply(stream: BufferedReader) -> Reply:
    status = int(_line(stream)[9:12])
    headers = {}
    while (line := _line(stream)) != b"\r\n":
        name, _, value = line.partition(b":")
        headers[name.lower()] = value
    if b"transfer-encoding" not in headers:
        return Reply(status, headers, _exactly(stream, int(headers.get(b"content-length", 0))))
    chunks = []
    while size := int(_line(stream), 16):
        chunks.append(_exactly(stream, size))
        _line(stream)
    _line(stream)
    return Reply(status, headers, b"".join(chunks))


def _line(stream: BufferedReader) -> bytes:
    line = stream.readline()
    if not line.endswith(b"\n"):
        raise ConnectionError("the server closed the connection")
    return line


def _exactly(stream: BufferedReader, size: int) -> bytes:
    data = stream.read(size)
    if len(data) < size:
        raise ConnectionError("the reply was cut short")
    return data
