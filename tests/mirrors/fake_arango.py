"""The few routes of ArangoDB 3.12's HTTP API that the mirror uses. It refuses all else.

It runs no AQL: it knows only the query that lists a collection.
"""

import base64
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

PASSWORD = "sésame-€-1234"
LISTING = 'FOR document IN @@collection RETURN UNSET(document, "_id", "_rev")'
KEY = r"[A-Za-z0-9_\-.@()+,=;$!*'%:]{1,254}"
CURSOR_FIELDS = ("query", "bindVars", "batchSize", "count", "memoryLimit", "options")
PAGE = 1000  # a server may send fewer documents than were asked for


class Refusal(Exception):
    """Its arguments are the HTTP status, ArangoDB's error number and the message."""


class Database:
    def __init__(self):
        self.collections, self.edge_names, self.graphs = {}, set(), {}

    def collection(self, name):
        if name not in self.collections:
            raise Refusal(404, 1203, "collection or view not found")
        return self.collections[name]

    def dangling_edges(self):
        ids = {f"{name}/{key}" for name, found in self.collections.items() for key in found}
        edges = (edge for name in self.edge_names for edge in self.collections[name].values())
        return [edge for edge in edges if not {edge["_from"], edge["_to"]} <= ids]


class FakeArango(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.settings = {
            "ARANGO_URL": f"http://127.0.0.1:{self.server_port}",
            "ARANGO_PASSWORD": PASSWORD,
        }
        self.databases = {"_system": Database()}
        self.cursors, self.writes = {}, []
        self.before_write = lambda: None
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def answer(self, method, name, path, query, body):
        if name not in self.databases:
            raise Refusal(404, 1228, "database not found")
        db = self.databases[name]
        match method, path:
            case "POST", ["database"] if name == "_system":
                only(body, "name")
                self.databases[body["name"]] = Database()
                return 201, {"result": True}
            case "GET", ["collection"]:
                listed = [
                    {"id": n, "name": n, "isSystem": False, "type": 2 + (n in db.edge_names)}
                    for n in db.collections
                ]
                return 200, {"result": listed}
            case "GET", ["collection", collection, "count"]:
                return 200, {"count": len(db.collection(collection))}
            case "GET", ["gharial", graph]:
                if graph not in db.graphs:
                    raise Refusal(404, 1924, f"graph '{graph}' not found")
                return 200, {"graph": db.graphs[graph]}
            case "POST", ["gharial"]:
                return 202, self._create_graph(db, body)
            case "POST", ["import"]:
                return 201, self._import(db, query, body)
            case "DELETE", ["document", collection]:
                return 202, self._remove(db, collection, body)
            case "POST", ["cursor"]:
                only(body["options"], "stream", "allowRetry")
                only(body, *body["options"], *CURSOR_FIELDS)
                if body["query"] != LISTING:
                    raise Refusal(400, 1501, "this fake runs no other query")
                found = db.collection(body["bindVars"]["@collection"])
                self.cursors[cursor := str(id(found))] = list(found.values())
                return 201, self._page(cursor)
            case "POST", ["cursor", cursor] if cursor in self.cursors:
                return 200, self._page(cursor)
        raise Refusal(404, 404, f"unknown path {path}")

    def _create_graph(self, db, body):
        only(body, "name", "edgeDefinitions", "options")
        if body["name"] in db.graphs:
            raise Refusal(409, 1925, "graph already exists")
        for definition in body["edgeDefinitions"]:
            only(definition, "collection", "from", "to")
            db.edge_names.add(definition["collection"])
            for name in (definition["collection"], *definition["from"], *definition["to"]):
                db.collections.setdefault(name, {})
        db.graphs[body["name"]] = body
        return {"graph": body}

    def _import(self, db, query, documents):
        only(query, "collection", "type", "complete", "details", "onDuplicate")
        name, collection = query["collection"], db.collection(query["collection"])
        if query["type"] not in ("array", "list", "auto") or query["complete"] not in ("1", "true"):
            raise Refusal(400, 400, "expected a list, to be imported whole or not at all")
        for document in documents:
            if not re.fullmatch(KEY, document.get("_key", "")):
                raise Refusal(400, 1221, "illegal document key")
            if document["_key"] in collection and query.get("onDuplicate") != "replace":
                raise Refusal(409, 1210, "unique constraint violated")
            for end in ("_from", "_to") if name in db.edge_names else ():
                if not re.fullmatch(rf"\w+/{KEY}", document.get(end, "")):
                    raise Refusal(400, 1233, "edge attribute missing or invalid")
        self.before_write()
        # As a real server may, it keeps neither the attributes' order nor a number's spelling.
        for document in documents:
            collection[document["_key"]] = {
                attribute: int(value) if isinstance(value, float) and value.is_integer() else value
                for attribute, value in reversed(document.items())
            }
        self.writes.append((name, len(documents)))
        return {"created": len(documents), "errors": 0, "empty": 0, "updated": 0, "ignored": 0}

    def _remove(self, db, name, documents):
        self.before_write()
        self.writes.append((name, -len(documents)))
        missing = {"error": True, "errorNum": 1202, "errorMessage": "document not found"}
        return [
            {"_id": f"{name}/{key}", "_key": key} if db.collection(name).pop(key, None) else missing
            for key in (document["_key"] for document in documents)
        ]

    def _page(self, cursor):
        remaining = self.cursors.pop(cursor)
        if len(remaining) <= PAGE:
            return {"result": remaining, "hasMore": False}
        self.cursors[cursor] = remaining[PAGE:]
        return {"result": remaining[:PAGE], "hasMore": True, "id": cursor}


def only(fields, *allowed):
    if unknown := set(fields) - set(allowed):
        raise Refusal(400, 400, f"unexpected {unknown}")


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        login = base64.b64encode(f"root:{PASSWORD}".encode()).decode()
        try:
            if self.headers["Authorization"] != f"Basic {login}":
                raise Refusal(401, 11, "not authorized to execute this request")
            name, path = re.fullmatch(r"/_db/([^/]+)/_api/(.*)", url.path).groups()
            body = json.loads(sent or "null", parse_constant=self._refuse_constant)
            query = dict(parse_qsl(url.query))
            status, reply = self.server.answer(self.command, name, path.split("/"), query, body)
        except Refusal as refusal:
            status, number, message = refusal.args
            reply = {"error": True, "code": status, "errorNum": number, "errorMessage": message}
        self.send_response(status)
        self.send_header("Content-Type", "application/json; charset=utf-8")
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    do_POST = do_DELETE = do_GET

    def _refuse_constant(self, name):
        raise Refusal(400, 600, f"{name} is not JSON")

    def log_message(self, *_):
        pass
