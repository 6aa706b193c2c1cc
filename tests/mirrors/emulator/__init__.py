"""bqemulator on loopback, in an environment of its own."""

import hashlib
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import requests
from filelock import FileLock
from google.auth.credentials import AnonymousCredentials
from google.cloud import bigquery

PROJECT = "hallmark-test"
LOCK = Path(__file__).with_name("requirements.txt")
HOME = Path(sys.prefix, "bqemulator")
PYTHON = HOME / "bin" / "python"


def install():
    """Once for each version of the lock."""
    done = HOME / hashlib.sha256(LOCK.read_bytes()).hexdigest()
    uv = Path(sys.executable).with_name("uv")
    with FileLock(HOME.with_suffix(".lock")):
        if done.exists():
            return
        subprocess.run([uv, "venv", "-q", "--clear", "--python", sys.executable, HOME], check=True)
        subprocess.run([uv, "pip", "install", "-q", "--python", PYTHON, "-r", LOCK], check=True)
        code = "import duckdb_extensions; duckdb_extensions.import_extension('spatial')"
        subprocess.run([PYTHON, "-c", code], env={"HOME": str(HOME)}, check=True)
        done.touch()


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def running():
    """Yields its address."""
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    command = [HOME / "bin" / "bqemulator", "start", "--ephemeral", "--log-level", "error"]
    command += ["--rest-port", str(port), "--grpc-port", str(free_port())]
    # Those extensions would be downloaded.
    environment = {"HOME": str(HOME), "BQEMU_ENABLE_FORMAT_EXTENSIONS": "false"}
    with (
        tempfile.TemporaryFile("w+") as log,
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(
            command, cwd=folder, env=environment | {"TMPDIR": folder}, stdout=log, stderr=log
        ) as process,
    ):
        try:
            deadline = time.monotonic() + 120
            while not _answers(url):
                if process.poll() is not None or time.monotonic() > deadline:
                    log.seek(0)
                    raise RuntimeError(f"bqemulator did not start:\n{log.read()}")
                time.sleep(0.1)
            yield url
        finally:
            process.kill()


def _answers(url):
    with suppress(requests.ConnectionError):
        return requests.get(f"{url}/healthz", timeout=30).ok
    return False


def client(url):
    return bigquery.Client(PROJECT, AnonymousCredentials(), client_options={"api_endpoint": url})
