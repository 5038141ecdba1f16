"""Stand-ins for GitLab and GitHub, with the traps that their documentation describes."""

import hashlib
import json
import re
import ssl
import subprocess
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, Self
from urllib.parse import parse_qs, urlencode

TOKEN = "token-0123456789"
Query = dict[str, list[str]]


@dataclass
class Job:
    tags: list[str]
    runner: int | None = None
    run: int = 1
    finished: bool = False


@dataclass
class Reply:
    status: int
    body: Any
    headers: dict[str, str] = field(default_factory=dict)


class Forge(ThreadingHTTPServer):
    page_size = 20

    def __init__(self, address: tuple[str, int] = ("127.0.0.1", 0), name: str = "",
                 folder: Path = Path()) -> None:
        """With a name it speaks HTTPS, and leaves its certificate in the folder as NAME.pem."""
        super().__init__(address, Handler)
        self.jobs: list[Job] = []
        self.scripted: list[Reply] = []
        self.served: list[tuple[float, int]] = []
        self.after_change: Callable[[], object] = lambda: None
        self.url = f"http://127.0.0.1:{self.server_port}"
        if name:
            key, certificate = folder / f"{name}.key", folder / f"{name}.pem"
            subprocess.run(["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", f"/CN={name}",
                            "-addext", f"subjectAltName=DNS:{name}", "-keyout", key, "-out", certificate],
                           check=True, capture_output=True)
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate, key)
            self.socket = context.wrap_socket(self.socket, server_side=True)

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *details: object) -> None:
        self.shutdown()
        self.server_close()

    def answer(self, method: str, path: str, query: Query, body: Any) -> Reply:
        raise NotImplementedError

    def page(self, path: str, query: Query, entries: list[Any], key: str = "") -> Reply:
        """Its links name a host that is not this one, as behind a proxy."""
        size = min(int(query.get("per_page", [str(self.page_size)])[0]), 100)
        number = int(query.get("page", ["1"])[0])
        shown = entries[(number - 1) * size:number * size]
        pages = {"first": 1} | ({"next": number + 1} if number * size < len(entries) else {})
        links = [f'<http://inner.invalid{path}?{urlencode({**query, "page": [page]}, True)}>; rel="{name}"'
                 for name, page in pages.items()]
        return Reply(200, {"total_count": len(entries), key: shown} if key else shown,
                     {"Link": ", ".join(links)})


class Handler(BaseHTTPRequestHandler):
    server: Forge
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def reply(self) -> Reply:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.server.scripted:
            return self.server.scripted.pop(0)
        if not self.headers.get("User-Agent", "").startswith("wattle"):
            return Reply(403, "Request forbidden by administrative rules.")
        if self.headers.get("Authorization") != f"Bearer {TOKEN}":
            return Reply(401, {"message": "401 Unauthorized"})
        path, _, query = self.path.partition("?")
        return self.server.answer(self.command, path, parse_qs(query), json.loads(body or "null"))

    def do_GET(self) -> None:
        reply = self.reply()
        body = (reply.body if isinstance(reply.body, str) else json.dumps(reply.body)).encode()
        etag = f'W/"{hashlib.sha256(body).hexdigest()}"'
        if reply.status == 200 and self.headers.get("If-None-Match") == etag:
            reply.status, body = 304, b""
        self.server.served.append((time.monotonic(), reply.status))
        if self.command != "GET":
            self.server.after_change()
        self.send_response_only(reply.status)
        usual = {"Date": self.date_time_string(), "ETag": etag}
        length = {} if reply.status == 304 else {"Content-Length": str(len(body))}
        for name, value in (usual | length | reply.headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    do_PUT = do_POST = do_DELETE = do_GET


class GitLab(Forge):
    def __init__(self, *place: Any) -> None:
        super().__init__(*place)
        self.paused: dict[int, bool] = {}

    def answer(self, method: str, path: str, query: Query, body: Any) -> Reply:
        def listed(jobs: list[Job], wanted: list[str] | None) -> Reply:
            entries = [{"status": "success" if job.finished else "running" if job.runner else "pending",
                        "tag_list": job.tags} for job in jobs]
            return self.page(path, query,
                             [each for each in entries if not wanted or each["status"] in wanted])

        if path == "/api/v4/projects/team%2Fapp/jobs":
            return listed(self.jobs, query.get("scope[]"))
        runner = re.fullmatch(r"/api/v4/runners/(\d+)(/jobs)?", path)
        if not runner or int(runner[1]) not in self.paused:
            return Reply(404, {"message": "404 Not Found"})
        number = int(runner[1])
        if runner[2]:
            return listed([job for job in self.jobs if job.runner == number], query.get("status"))
        if method == "PUT":
            self.paused[number] = body["paused"]
        return Reply(200, {"id": number, "paused": self.paused[number]})


class GitHub(Forge):
    """Its runner desk2 has the number 2. The repository team/app was once team/old."""

    page_size = 30

    def __init__(self) -> None:
        super().__init__()
        self.labels = ["farm", "big"]

    def runner(self) -> dict[str, Any]:
        labels = [{"name": name, "type": "read-only"} for name in ("self-hosted", "Linux")]
        return {"id": 2, "name": "desk2",
                "busy": any(job.runner == 2 and not job.finished for job in self.jobs),
                "labels": labels + [{"name": name, "type": "custom"} for name in self.labels]}

    def status_of(self, run: int) -> str:
        jobs = [job for job in self.jobs if job.run == run]
        begun = "in_progress" if any(job.runner for job in jobs) else "queued"
        return "completed" if all(job.finished for job in jobs) else begun

    def answer(self, method: str, path: str, query: Query, body: Any) -> Reply:
        if path.startswith("/repos/team/old/"):
            moved = f"{self.url}{path.replace('/old/', '/app/')}?{urlencode(query, True)}"
            return Reply(301, {"message": "Moved Permanently"}, {"Location": moved})
        if path == "/repos/team/app/actions/runs":
            runs = [run for run in sorted({job.run for job in self.jobs})
                    if [self.status_of(run)] == query["status"]]
            return self.page(path, query, [{"id": run, "repository": "x" * 15_000} for run in runs],
                             "workflow_runs")
        if run := re.fullmatch(r"/repos/team/app/actions/runs/(\d+)/jobs", path):
            jobs = [{"status": "completed" if job.finished else "in_progress" if job.runner else "queued",
                     "labels": job.tags} for job in self.jobs if job.run == int(run[1])]
            return self.page(path, query, jobs, "jobs")
        if path == "/orgs/team/actions/runners":
            others = [{"id": 100 + each, "name": f"other{each}", "busy": True} for each in range(150)]
            return self.page(path, query, [*others, self.runner()], "runners")
        if path == "/orgs/team/actions/runners/2/labels":
            self.labels = [] if method == "DELETE" else list(dict.fromkeys(self.labels + body["labels"]))
            return Reply(200, {"labels": self.runner()["labels"]})
        return Reply(404, {"message": "Not Found"})
