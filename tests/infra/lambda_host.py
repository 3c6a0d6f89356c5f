"""Runs real bundles as Lambda would: each call in a process that sees only its own bundle."""

import json
import re
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler

from botocore.awsrequest import AWSRequest
from moto.core.models import botocore_stubber

from tests.doubles.server import Server

# -I -S: no site-packages, no PYTHONPATH and no current folder.
PYTHON = [sys.executable, "-I", "-S", "-B", "-c"]
_BOOTSTRAP = """
import importlib, json, sys, types
task, handler, name, answer = sys.argv[1:]
sys.path.insert(0, task)
module, _, function = handler.rpartition(".")
context = types.SimpleNamespace(function_name=name, get_remaining_time_in_millis=lambda: 800_000)
result = getattr(importlib.import_module(module), function)(json.load(sys.stdin), context)
open(answer, "w").write(json.dumps(result))
"""


class LambdaHost:
    def __init__(self, template, tasks, scratch):
        self.template, self.tasks, self.scratch = template, tasks, scratch
        self.served, self.started, self.answers, self.url = set(), [], [], ""
        self.xray = socket.socket(type=socket.SOCK_DGRAM)
        self.xray.bind(("127.0.0.1", 0))
        self.xray.settimeout(10)

    def invoke(self, name, event):
        function = self.template.function(name)
        (private := self.scratch / name).mkdir(exist_ok=True)
        environment = {
            **function["Environment"]["Variables"],
            "AWS_ACCESS_KEY_ID": "testing",
            "AWS_SECRET_ACCESS_KEY": "testing",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_ENDPOINT_URL": self.url,
            "AWS_LAMBDA_FUNCTION_NAME": function["FunctionName"],
            "AWS_XRAY_DAEMON_ADDRESS": "{}:{}".format(*self.xray.getsockname()),
            "LAMBDA_TASK_ROOT": str(self.tasks[name]),
            "_X_AMZN_TRACE_ID": "Root=1-5759e988-bd862e3fe1be46a994272793;"
            "Parent=53995c3f42cd8ad8;Sampled=1",
            "TMPDIR": str(private),
        }
        answer = private / f"{threading.get_ident()}.json"
        arguments = [self.tasks[name], function["Handler"], function["FunctionName"], answer]
        done = subprocess.run(
            [*PYTHON, _BOOTSTRAP, *arguments],
            input=json.dumps(event),
            env=environment,
            cwd=private,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, f"{name}:\n{done.stdout}\n{done.stderr}"
        self.served.add(name)
        return json.loads(answer.read_text())

    @contextmanager
    def serving(self):
        """Stands for AWS on loopback: Lambda is this host, and the rest is the running moto."""
        with Server(("127.0.0.1", 0), _Aws) as server, self.xray:
            server.host, self.url = self, f"http://127.0.0.1:{server.server_port}"
            threading.Thread(target=server.serve_forever, daemon=True).start()
            yield self
            server.shutdown()


class _Aws(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def answer(self):
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, headers, body = self._outcome(self.server.host, sent)
        body = body.encode() if isinstance(body, str) else body
        self.send_response(status)
        for name, value in headers.items():
            if name.lower() != "content-length":
                self.send_header(name, value)
        self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_PUT = do_POST = do_DELETE = answer  # noqa: N815

    def _outcome(self, host, sent):
        if self.path == "/cloudformation":
            host.answers.append(json.loads(sent))
            return 200, {}, b""
        if called := re.search(r"/functions/deskhand-(\w+)/invocations", self.path):
            if self.headers.get("X-Amz-Invocation-Type") == "Event":
                host.started.append((called[1], json.loads(sent)))
                return 202, {}, b""
            return 200, {}, json.dumps(host.invoke(called[1], json.loads(sent)))
        service = re.search(r"/(\w+)/aws4_request", self.headers["Authorization"])[1]
        address = f"{service}.us-east-1.amazonaws.com"
        headers = {**self.headers, "Host": address}
        request = AWSRequest(self.command, f"https://{address}{self.path}", headers, sent)
        return botocore_stubber.process_request(request.prepare())

    def log_message(self, *_):
        pass
