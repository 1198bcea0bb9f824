"""The Python original, as a black box."""

import sys
from pathlib import Path

from support.process import Process, free_port
from support.product import environment


class Original(Process):
    """Its server, on the SQLite file `database` or on an OceanBase engine that it starts itself.

    `seekdb` is a folder with that engine's package.
    `venv` holds the release to run; it is this interpreter's unless given.
    """

    def __init__(self, folder: Path, *, seekdb: Path | None = None, venv: Path = Path(sys.prefix)) -> None:
        self.database = folder / "original.db"
        store = (
            {"KIND": "seekdb", "PATH": str(folder / "engine")}
            if seekdb
            else {"KIND": "sqlite", "URL": f"sqlite+aiosqlite:///{self.database}"}
        )
        env = {
            **environment(folder),
            **{f"POWERCONTEXT_SERVER_DATABASE_{name}": value for name, value in store.items()},
            # The engine reports home otherwise.
            "TELEMETRY_ENABLED": "false",
        }
        if seekdb:
            env["PYTHONPATH"] = str(seekdb)
        port = free_port()
        command = [str(venv / "bin" / "powercontext"), "server", "run", "--host", "127.0.0.1", "--port", str(port)]
        super().__init__(command, env, folder, port)
