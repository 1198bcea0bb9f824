"""An OTLP trace receiver, over HTTP and gRPC, on the protocol's own Python messages."""

import gzip
import ssl
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Self

import grpc
import trustme
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.trace.v1.trace_pb2 import Span


class Collector:
    """With an `authority` it speaks TLS, and takes only clients that hold one of that authority's certificates."""

    def __init__(self, authority: trustme.CA | None = None) -> None:
        self.spans: list[tuple[str, Span]] = []
        self.http_encodings: set[str | None] = set()
        export, encodings = self._export, self.http_encodings

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                assert self.path == "/v1/traces"
                body, encoding = self.rfile.read(int(self.headers["Content-Length"])), self.headers["Content-Encoding"]
                encodings.add(encoding)
                export(gzip.decompress(body) if encoding == "gzip" else body)
                self.send_response(200)
                self.send_header("Content-Type", "application/x-protobuf")
                self.send_header("Content-Length", "0")
                self.end_headers()

            def log_message(self, *_: object) -> None:
                pass

        self._http = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        method: grpc.RpcMethodHandler[bytes, bytes]
        method = grpc.unary_unary_rpc_method_handler(lambda body, _: export(body))
        methods = {"Export": method}
        service = grpc.method_handlers_generic_handler("opentelemetry.proto.collector.trace.v1.TraceService", methods)
        self._grpc = grpc.server(ThreadPoolExecutor(2), [service])
        scheme = "https" if authority else "http"
        grpc_port = self._secure(authority) if authority else self._grpc.add_insecure_port("127.0.0.1:0")
        self.url = f"{scheme}://127.0.0.1:{self._http.server_port}"
        self.grpc_url = f"{scheme}://127.0.0.1:{grpc_port}"

    def _secure(self, authority: trustme.CA) -> int:
        """Puts both servers behind TLS, and returns the gRPC port."""
        issued = authority.issue_cert("127.0.0.1")
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.verify_mode = ssl.CERT_REQUIRED
        issued.configure_cert(context)
        authority.configure_trust(context)
        self._http.socket = context.wrap_socket(self._http.socket, server_side=True)
        pair = issued.private_key_pem.bytes(), issued.cert_chain_pems[0].bytes()
        credentials = grpc.ssl_server_credentials([pair], authority.cert_pem.bytes(), require_client_auth=True)
        return self._grpc.add_secure_port("127.0.0.1:0", credentials)

    def __enter__(self) -> Self:
        threading.Thread(target=self._http.serve_forever, args=[0.05], daemon=True).start()
        self._grpc.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._http.shutdown()
        self._http.server_close()
        self._grpc.stop(None).wait()

    def _export(self, body: bytes) -> bytes:
        """Keeps each span with its `service.name`."""
        for batch in ExportTraceServiceRequest.FromString(body).resource_spans:
            (service,) = (item.value.string_value for item in batch.resource.attributes if item.key == "service.name")
            self.spans += [(service, span) for scope in batch.scope_spans for span in scope.spans]
        return b""
