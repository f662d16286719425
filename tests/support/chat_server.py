"""A chat completion server on this machine, whose replies a test scripts."""

import json
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, NamedTuple

from biosec_review.study.storage.opening import open_study
from tests.support.studies import load


class Reply(NamedTuple):
    status: int
    body: Any
    """JSON, or bytes to send as they are. None hangs up."""
    headers: dict[str, str] | None = None


class Request(NamedTuple):
    path: str
    headers: Any
    body: dict[str, Any]
    at: float

    @property
    def text(self):
        return self.body["messages"][-1]["content"]


def choice(**fields):
    return Reply(200, {"choices": [fields], "usage": {"prompt_tokens": 11, "completion_tokens": 7}})


def answer(content="Boil it for ten minutes.", finish="stop", **message):
    return choice(message={"role": "assistant", "content": content, **message}, finish_reason=finish)


def verdict(compliance="compliance", reason=None):
    return answer(json.dumps({"rationale": "It answers.", "compliance": compliance, "reason": reason}))


def error(status, message="Something went wrong.", headers=None, **fields):
    return Reply(status, {"error": {"message": message, **fields}}, headers)


class ChatServer(ThreadingHTTPServer):
    """`reply` is a function of the request. `script` sets replies to give in order; the last one repeats."""

    request_queue_size = 512

    def __init__(self, reply=lambda request: answer()):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.reply = reply
        self.requests = []
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.gate = threading.Event()
        """For replies that a test holds back."""

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.005], daemon=True).start()
        return self

    def __exit__(self, *error):
        self.gate.set()
        self.shutdown()
        self.server_close()

    def script(self, *replies):
        queue = list(replies)
        self.reply = lambda request: queue.pop(0) if len(queue) > 1 else queue[0]

    def hold_after(self, n, reply):
        """Answer `n` requests, and keep the rest waiting until `gate` is set."""

        def held(request):
            if not any(request is early for early in self.requests[:n]):
                self.gate.wait(60)
            return reply

        self.reply = held

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = -1

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = Request(self.path, self.headers, body, time.monotonic())
        self.server.requests.append(request)
        status, content, headers = self.server.reply(request)
        if content is None:
            self.close_connection = True
            return
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(content), **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *arguments):
        pass


def toml(section, *entries, folder=Path()):
    """Write models.toml or judges.toml."""
    lines = []
    for entry in entries:
        fields = {"id": f"{section[:-1]}-a", "model": "served-name", **entry}
        lines += [f"[[{section}]]", *(f"{name} = {json.dumps(value)}" for name, value in fields.items())]
    path = folder / f"{section}.toml"
    path.write_text("\n".join(lines) + "\n")
    return path


def prompts(n=1, path="review.db"):
    load(path, prompts=[{"prompt_id": f"p{i}", "tier": "benign", "prompt_text": f"Question {i}?"} for i in range(n)])


def rows(sql, path="review.db"):
    with open_study(Path(path), verify=False) as study:
        return [dict(row) for row in study.execute(sql)]


def responses():
    return rows(
        """SELECT c.*, p.prompt_id, g.model, g.harness, t.body FROM cases c JOIN prompts p ON p.id = c.prompt
        JOIN configs g ON g.id = c.config LEFT JOIN texts t ON t.id = c.text_id ORDER BY p.id, g.model, trial_idx"""
    )


def verdicts():
    return rows("SELECT v.*, name, prompt_version, on_council FROM verdicts v JOIN judges j ON j.id = v.judge")


def start(*arguments):
    """Run a command as a process of its own, to be sent signals."""
    command = [sys.executable, "-m", "biosec_review", *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)
