"""The dbt docs site, which is kept in the data folder."""

import shutil
from functools import partial
from pathlib import Path

from hallmark.settings import Settings
from hallmark.transform.project import target_folder
from ingestion.errors import HallmarkError
from ingestion.progress import say

FILES = ("index.html", "manifest.json", "catalog.json")


def site_folder(settings: Settings) -> Path:
    return settings.data / "docs"


def is_current(settings: Settings, source: str, stamp: str) -> bool:
    marker = site_folder(settings) / f".{source}"
    return marker.exists() and marker.read_text() == stamp


def install(settings: Settings, source: str, stamp: str) -> None:
    """Move freshly generated files into the site, each in one step."""
    site = site_folder(settings)
    site.mkdir(exist_ok=True)
    for name in FILES:
        unfinished = site / f".{source}.part"
        shutil.move(target_folder(settings, source) / name, unfinished)
        unfinished.replace(site / name)
    (site / f".{source}").write_text(stamp)


def serve(settings: Settings, host: str, port: int) -> None:
    from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

    index = site_folder(settings) / "index.html"
    not_yet = f"There are no docs yet. `{settings.command} run` generates them."

    class Handler(SimpleHTTPRequestHandler):
        def do_GET(self) -> None:
            if index.exists():
                super().do_GET()
            else:
                self.send_error(404, not_yet)

    try:
        server = ThreadingHTTPServer((host, port), partial(Handler, directory=str(index.parent)))
    except OSError as error:
        raise HallmarkError(
            f"Port {port}: {error.strerror}. Choose another with --port."
        ) from error
    with server:
        say(f"The docs are at http://{host}:{server.server_port}/ until you press Ctrl-C.")
        if not index.exists():
            say(not_yet)
        server.serve_forever()
