"""Starts the product, the Python original and OceanBase's engine on loopback, and calls them over REST.

with Server(folder) as server, server.client() as api:
    scope_id = create_scope(api, "Billing")
    hand_off(api, scope_id, current_work("Ship invoices"))
"""

from support.engine import Engine, database_flags, oceanbase_urls, shared_socket
from support.original import Original
from support.process import Process, free_port, wait_until
from support.product import CALLS, STORES, Server, Split, binary, environment
from support.rest import Client, Json, Refused, Reply
from support.work import commit, create_scope, current_work, hand_off, prepare, report, unique

__all__ = [
    "CALLS",
    "STORES",
    "Client",
    "Engine",
    "Json",
    "Original",
    "Process",
    "Refused",
    "Reply",
    "Server",
    "Split",
    "binary",
    "commit",
    "create_scope",
    "current_work",
    "database_flags",
    "environment",
    "free_port",
    "hand_off",
    "oceanbase_urls",
    "prepare",
    "report",
    "shared_socket",
    "unique",
    "wait_until",
]
