"""A gRPC client that learns the API from the server's reflection, as grpcurl does."""

from functools import cached_property
from typing import Any, Self

import grpc
from google.protobuf.descriptor_pool import DescriptorPool
from google.protobuf.message_factory import GetMessageClass
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import ProtoReflectionDescriptorDatabase

from support.process import Process


class Method:
    """`method(field=value)` makes a call. `send` takes and returns bytes, for timing."""

    def __init__(self, channel: grpc.Channel, descriptor: Any) -> None:
        self.request: Any = GetMessageClass(descriptor.input_type)
        self.reply: Any = GetMessageClass(descriptor.output_type)
        self.send: Any = channel.unary_unary(f"/{descriptor.containing_service.full_name}/{descriptor.name}")

    def __call__(self, timeout: float = 60, **fields: Any) -> Any:
        return self.reply.FromString(self.send(self.request(**fields).SerializeToString(), timeout=timeout))

    def encode(self, body: Any) -> bytes:
        """The request that a REST body stands for."""
        return bytes(self.request(**_fields(self.request.DESCRIPTOR, body)).SerializeToString())


def _fields(message: Any, body: Any) -> dict[str, Any]:
    return {name: _value(message.fields_by_name[name], value) for name, value in body.items() if value is not None}


def _value(field: Any, value: Any) -> Any:
    """REST spells an enum without its prefix, and takes a plain string for a claim."""
    if isinstance(value, list):
        return [_value(field, item) for item in value]
    if field.enum_type:
        prefix = field.enum_type.values[0].name.removesuffix("UNSPECIFIED")
        return f"{prefix}{value.upper()}"
    if field.message_type:
        return _fields(field.message_type, {"text": value, "basis": "declared"} if isinstance(value, str) else value)
    return value


class Rpc:
    """For a server with no token. `authority` is the PEM certificate to trust, for TLS."""

    def __init__(self, server: Process, authority: bytes | None = None) -> None:
        address = f"{server.host}:{server.port}"
        options = [("grpc.enable_http_proxy", 0), ("grpc.max_receive_message_length", -1)]
        self._channel = (
            grpc.secure_channel(address, grpc.ssl_channel_credentials(authority), options)
            if authority
            else grpc.insecure_channel(address, options)
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._channel.close()

    @cached_property
    def _pool(self) -> Any:
        return DescriptorPool(ProtoReflectionDescriptorDatabase(self._channel))

    def method(self, service: str, name: str) -> Method:
        return Method(self._channel, self._pool.FindServiceByName(f"powercontext.v1.{service}").methods_by_name[name])
