"""Writing folders, running `kgx`, serving on loopback, and reading datasets back as plain values."""

import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from click.testing import CliRunner

from kgx.cli import main
from kgx.io.loading import load
from kgx.io.settings import DataSettings


def write(folder, files):
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def read(source, seed=0, **settings):
    return load(source, DataSettings(**settings), seed)


def kgx(*arguments, status=0, typed=None):
    result = CliRunner().invoke(main, list(map(str, arguments)), input=typed, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def pairs(data, *parts):
    """Each (user, item) of these parts, or of both, with its time."""
    return {
        (data.users.ids[user], data.items.ids[item]): None if time != time else time
        for part in parts or (data.train, data.test)
        for user, item, time in zip(part.users, part.items, part.times.tolist(), strict=True)
    }


def facts(data):
    graph = data.graph
    return sorted(
        (data.items.ids[item], graph.relations.ids[relation], graph.attributes.ids[attribute])
        for item, attribute, relation in zip(*graph.facts[:3], strict=True)
    )


def labels(vocabulary):
    return dict(zip(vocabulary.ids, vocabulary.labels, strict=True))


def stored_files(home):
    """Every file outside the cache, with its bytes."""
    files = [path for path in home.rglob("*") if path.is_file()]
    return {
        str(p.relative_to(home)): p.read_bytes() for p in files if "cache" not in p.relative_to(home).parts
    }


@contextmanager
def serving(answer):
    """A loopback server's address. `answer(request)` gives (status, headers, body)."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, headers, body = answer(self)
            with suppress(ConnectionError):  # the client gave up waiting
                self.send_response(status)
                for name, value in {"Content-Length": len(body), **headers}.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(body)

        do_POST = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
