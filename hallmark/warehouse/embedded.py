"""A real PostgreSQL server in the data folder, on loopback, behind a generated password."""

import json
import os
import pwd
import secrets
import shutil
import socket
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import Any

from hallmark.warehouse.connection import Warehouse
from hallmark.warehouse.programs import postgres_program
from ingestion.errors import HallmarkError, PassingError
from ingestion.progress import say

SERVER_SETTINGS = {
    "listen_addresses": "127.0.0.1",
    "unix_socket_directories": "",
    "timezone": "UTC",
    "shared_buffers": "256MB",
    "max_wal_size": "2GB",
    # With no replica to feed, a bulk load is synced to disk once and not written to the log too.
    "wal_level": "minimal",
    "max_wal_senders": "0",
    # A killed run's query ends too, so the next run does not wait for it.
    "client_connection_check_interval": "1s",
    # Stretching adds nothing to a random password, and dbt logs in once for each model and test.
    "scram_iterations": "1",
    "log_checkpoints": "off",
    "log_min_error_statement": "panic",
}


def start(data_root: Path) -> Warehouse:
    """The embedded warehouse, created and started if need be. It runs until `stop`."""
    server = _Server(data_root)
    if warehouse := server.reachable():
        return warehouse
    from filelock import FileLock

    server.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with FileLock(server.folder / "lock"):
        return server.reachable() or server.launch()


def stop(data_root: Path) -> bool:
    """Whether there was a server to stop."""
    server = _Server(data_root)
    if not server.is_running():
        return False
    server.run("pg_ctl", "stop", "--mode=fast", "--timeout=600")
    return True


class _Server:
    def __init__(self, data_root: Path) -> None:
        self.folder = data_root / "warehouse"
        self._cluster = self.folder / "cluster"
        self._login = self.folder / "login.json"
        self._log = self.folder / "postgres.log"
        # Postgres refuses to run as root.
        self._account = pwd.getpwnam("nobody") if os.geteuid() == 0 else None

    def reachable(self) -> Warehouse | None:
        with suppress(OSError, PassingError):
            warehouse = self._warehouse(json.loads(self._login.read_text()))
            # A copy of a data folder has the original's port and password, and must not use them.
            if self._pid_file_is_ours():
                with warehouse.connect():
                    return warehouse
        return None

    def is_running(self) -> bool:
        return self._pid_file_is_ours() and self._call("pg_ctl", "status").returncode == 0

    def launch(self) -> Warehouse:
        if not self._cluster.exists():
            self._create()
        login = json.loads(self._login.read_text())
        if self.is_running():  # but not answering: it is recovering or shutting down
            self._call("pg_ctl", "stop", "--mode=fast", "--timeout=600")
        elif not self._pid_file_is_ours():
            (self._cluster / "postmaster.pid").unlink(missing_ok=True)
        self._hand_over(self._cluster)
        login |= {"port": _free_port(login["port"]), "cluster": self._identity()}
        self._save(login)
        with self._log.open("w") as log:
            options = f"--options=-p {login['port']}"
            self.run("pg_ctl", "start", "--timeout=600", options, stdout=log, stderr=log)
        return self._warehouse(login)

    def run(self, program: str, *arguments: str, **process: Any) -> None:
        result = self._call(program, *arguments, **process)
        if result.returncode:
            lines = (result.stderr or self._log.read_text()).strip().splitlines()
            raise HallmarkError(
                f"The embedded PostgreSQL in {self.folder} failed: {' '.join(lines[-4:])}"
            )

    def _create(self) -> None:
        say(f"Creating the warehouse in {self.folder}")
        unfinished = self._cluster.with_suffix(".part")
        shutil.rmtree(unfinished, ignore_errors=True)
        unfinished.mkdir(mode=0o700)
        self._hand_over(unfinished)
        self.run(
            "initdb",
            *("--username=postgres", "--auth=reject", "--encoding=UTF8", "--no-instructions"),
            *("--locale=C", "--locale-provider=builtin", "--builtin-locale=C.UTF-8"),
            *(f"--set={name}={value}" for name, value in SERVER_SETTINGS.items()),
            cwd=unfinished,
        )
        # The superuser never logs in over the network; only the pipeline's own role does.
        (unfinished / "pg_hba.conf").write_text("host all all 127.0.0.1/32 scram-sha-256\n")
        password = secrets.token_hex(24)
        commands = (
            f"create role hallmark login createdb createrole password '{password}'\n"
            "create database hallmark owner hallmark\n"
        )
        self.run(
            "postgres", "--single", "-cexit_on_error=on", "postgres", input=commands, cwd=unfinished
        )
        self._save({"port": 0, "password": password})
        unfinished.rename(self._cluster)

    def _call(
        self, program: str, *arguments: str, cwd: Path | None = None, **process: Any
    ) -> "subprocess.CompletedProcess[str]":
        cwd = cwd or self._cluster
        process = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "input": "", **process}
        if self._account:
            process.update(user=self._account.pw_uid, group=self._account.pw_gid, extra_groups=[])
        # The folders above the cluster may be closed to that account. Entered by root first, it is
        # still reachable as the process's own directory, and no permission has to be loosened.
        location = "/proc/self/cwd" if self._account else str(cwd)
        return subprocess.run(
            [str(postgres_program(program)), *arguments],
            cwd=cwd,
            env={"PGDATA": location, "PATH": os.defpath, "LC_ALL": "C"},
            text=True,
            start_new_session=True,
            check=False,
            **process,
        )

    def _hand_over(self, folder: Path) -> None:
        if self._account and folder.stat().st_uid != self._account.pw_uid:
            for path in (*folder.rglob("*"), folder):
                os.chown(path, self._account.pw_uid, self._account.pw_gid, follow_symlinks=False)

    def _identity(self) -> int:
        return self._cluster.stat().st_ino

    def _pid_file_is_ours(self) -> bool:
        if not (self._cluster / "postmaster.pid").exists():
            return False
        return bool(json.loads(self._login.read_text()).get("cluster") == self._identity())

    def _save(self, login: dict[str, Any]) -> None:
        unfinished = self._login.with_suffix(".part")
        unfinished.touch(mode=0o600)
        with unfinished.open("w") as file:
            json.dump(login, file)
            file.flush()
            os.fsync(file.fileno())
        unfinished.replace(self._login)

    def _warehouse(self, login: dict[str, Any]) -> Warehouse:
        return Warehouse(
            "127.0.0.1", login["port"], "hallmark", login["password"], "hallmark", "disable"
        )


def _free_port(preferred: int) -> int:
    """The same port as last time where possible, so that saved connections keep working."""
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind(("127.0.0.1", preferred))
        except OSError:
            probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])
