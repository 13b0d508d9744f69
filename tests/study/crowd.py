"""Simulated participants of a live study, and servers for them on loopback.

They know only what a browser would: the pages that they are sent, and their cookie.
"""

import html
import json
import queue
import re
import subprocess
import sys
import threading
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from urllib.parse import urlencode, urlsplit

from kgx.study import store
from kgx.study.live import server


@contextmanager
def served(folder, **options):
    """Serve the study in a thread, and give its address."""
    addresses = queue.Queue()

    def run():
        try:
            server.serve(folder, {"port": 0, **options}, lambda _study, _options, at: addresses.put(at))
        except Exception as error:
            addresses.put(error)

    (thread := threading.Thread(target=run, daemon=True)).start()
    if isinstance(address := addresses.get(timeout=120), Exception):
        raise address
    try:
        yield address
    finally:
        server.stop(store.read(folder), store.live_answers(folder))
        thread.join()


@contextmanager
def served_by_command(folder, log, *options):
    """Run `kgx study serve`, and give its process and address. It ends as by kill -9."""
    command = [sys.executable, "-m", "kgx", "study", "serve", str(folder), *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, text=True) as process:
        try:
            yield process, next(line.split()[-1] for line in process.stdout if line.startswith("Serving at"))
        finally:
            process.kill()
            print(process.stdout.read(), file=log, flush=True)


def _text(markup):
    return html.unescape(re.sub(r"<[^>]*>", "", markup))


class Page:
    def __init__(self, source):
        self.source = source
        self.live = json.loads(re.search(r"^const setup = (.*);$", source, re.M)[1])["live"]
        self.step, self.notice, self.code = (self.live[name] for name in ("step", "notice", "code"))

    @property
    def sides(self):
        """Each side's sentences, by its letter."""
        found = {}
        for letter, cell in re.findall(r'<td data-side="(\w?)">(.*?)</td>', self.source):
            found.setdefault(letter, []).append(_text(cell))
        return found

    @property
    def questions(self):
        """Each question's text and the labels of its answers, by the name of its field."""
        return {
            re.search(r'name="(\w+)"', body)[1]: (_text(text), re.findall(r"<span>(.*?)</span>", body))
            for text, body in re.findall(r"<legend>(.*?)</legend>(.*?)</fieldset>", self.source, re.S)
        }

    def answers(self, choose=lambda _name: 3):
        """`choose(name)` for each question, and for a check the answer that it asks for."""
        return {
            name: str(next((at for at, one in enumerate(labels, 1) if f"“{one}”" in text), 0) or choose(name))
            for name, (text, labels) in self.questions.items()
        }


class Browser:
    """`origin` is what a reverse proxy would say of where it is. Nothing is ever sent there."""

    def __init__(self, address, platform_id="", origin="", parameter="PROLIFIC_PID"):
        self.address, self.platform_id, self.cookie = address, platform_id, ""
        self.link = f"/?{urlencode({parameter: platform_id})}" if platform_id else "/"
        self.headers = {"X-Forwarded-For": origin} if origin else {}
        self.received = []

    def request(self, method, path, body=None, **headers):
        with closing(HTTPConnection(urlsplit(self.address).netloc, timeout=120)) as connection:
            connection.request(method, path, body, {**self.headers, "Cookie": self.cookie, **headers})
            response = connection.getresponse()
            response.text = response.read().decode()
        self.cookie = response.getheader("Set-Cookie", self.cookie).split(";")[0]
        self.received.append(f"{response.headers}{response.text}")
        return response

    def open(self):
        return Page(self.request("GET", self.link).text)

    def send(self, step, answers=(), **more):
        body = json.dumps({"step": step, "answers": dict(answers), **more})
        return self.request("POST", self.link, body, **{"Content-Type": "application/json"})

    def search(self, text):
        reply = self.request("GET", f"/search?{urlencode({'text': text, 'id': self.platform_id})}")
        return {item["id"]: item["label"] for item in json.loads(reply.text)["items"]}

    def agree(self):
        """Open the link, consent, and return the next page."""
        self.open()
        self.send("consent", {"consent": "1"})
        return self.open()

    def finish(self, choose=lambda _name: 3, comment=""):
        """Answer every page that is left, and return the last."""
        while not (page := self.open()).notice:
            usual = {"consent": {"consent": "1"}, "comment": {"comment": comment}}
            assert self.send(page.step, usual.get(page.step) or page.answers(choose)).status == 200
        return page
