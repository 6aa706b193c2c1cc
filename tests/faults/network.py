"""Servers on loopback that fail on demand: a proxy before Postgres, and a site with one file."""

import select
import socket
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import BaseRequestHandler, ThreadingTCPServer


@contextmanager
def serving(server):
    with server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


class Proxy(ThreadingTCPServer):
    """Drops the first connection that sends the bytes `cut_at`, once Postgres has them."""

    daemon_threads = True

    def __init__(self, warehouse, cut_at):
        super().__init__(("127.0.0.1", 0), _Relay)
        self.warehouse, self.cut_at, self.has_cut = warehouse, cut_at, False
        self.settings = {"WAREHOUSE_PORT": str(self.server_address[1])}


class _Relay(BaseRequestHandler):
    def handle(self):
        proxy, client = self.server, self.request
        address = proxy.warehouse.host, proxy.warehouse.port
        with socket.create_connection(address) as postgres, suppress(OSError):
            for end in (client, postgres):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while True:
                sender = select.select([client, postgres], [], [])[0][0]
                if not (data := sender.recv(1 << 16)):
                    return
                (postgres if sender is client else client).sendall(data)
                if sender is client and not proxy.has_cut and proxy.cut_at in data:
                    proxy.has_cut = True
                    return


class Site(ThreadingHTTPServer):
    """`fault` is None, "cut", "cut in chunks" or "stall". Each strikes at a line's end."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Page)
        self.body, self.fault, self.is_stalling = b"", None, False
        self.url = f"http://127.0.0.1:{self.server_port}/accounts.csv"


class _Page(BaseHTTPRequestHandler):
    def do_GET(self):
        body, fault = self.server.body, self.server.fault
        sent = body[: body.rindex(b"\n", 0, -1) + 1] if fault else body
        self.protocol_version = "HTTP/1.1"
        self.send_response(200)
        if fault == "cut in chunks":
            self.send_header("Transfer-Encoding", "chunked")
            sent = b"%x\r\n%s\r\n" % (len(sent), sent)
        else:
            self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        with suppress(ConnectionError):
            self.wfile.write(sent)
            if fault == "stall":
                self.server.is_stalling = True
                self.rfile.read()

    def log_message(self, *_):
        pass
