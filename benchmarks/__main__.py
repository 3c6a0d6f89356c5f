"""Runs the benchmarks, each beside its baseline. See docs/performance.md."""

import argparse
import importlib
import os
import subprocess
import sys
from pathlib import Path

import tests.conftest  # noqa: F401 - dummy AWS credentials, and no key
from deskhand.runtime.paths import cache_dir
from deskhand.sandbox.logs import send_logs_to

NAMES = (
    *("cold", "ack", "pipeline", "scale", "thread", "counts"),
    *("interfaces", "crowd", "outage", "bill"),
)
NAMES += ("services",)


def baseline_python():
    folder, uv = cache_dir() / "baselines", Path(sys.executable).with_name("uv")
    python, group = folder / "bin/python", Path(__file__).parent / "baselines/pyproject.toml"
    print(f"Installing the baselines in {folder}. With PyTorch, that can be gigabytes.", flush=True)
    subprocess.run([uv, "venv", "-q", "--allow-existing", "-p", sys.executable, folder], check=True)
    install = ["pip", "install", "-q", "--compile-bytecode", "--group", f"{group}:baselines"]
    subprocess.run([uv, *install, "-p", python], check=True)
    return python


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument(
    "names", nargs="*", metavar="NAME", help=f"of {', '.join(NAMES)} (default: all)"
)
parser.add_argument("--peers", type=Path, help="a Python that already has the baselines' packages")
parser.add_argument("--pages", type=int, nargs="+", default=[250, 2500], help="sizes for `scale`")
options = parser.parse_args()
send_logs_to(None)
for name in options.names or NAMES:
    if name in ("ack", "pipeline"):
        options.peers = options.peers or baseline_python()
    print(f"\n## {name} (load {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores)", flush=True)
    importlib.import_module(f"benchmarks.{name}").run(options)
