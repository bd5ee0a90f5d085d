"""Run the benchmarks, and write what each prints between its two comments in the docs. `make benchmarks` calls this.

python benchmarks/sections.py [SECTION ...] [--data FOLDER] [--workers 2]

Without names it runs every section that has not yet been run on this state of the source.
"""

import datetime
import os
import platform
import re
import subprocess
import sys
import textwrap
import time
from importlib.metadata import version
from pathlib import Path

from harness import ABSENT, ROOT, cache_folder, cache_path, parser_for

# Each command prints Markdown. DATA and WORKERS stand for this program's options.
SECTIONS = {
    "jobs": "jobs.py --data DATA --workers WORKERS",
    "demo": "demo.py",
    "suite": "suite.py suite --data DATA --workers WORKERS",
    "suite-wide": "suite.py suite-wide --data DATA --workers WORKERS",
    "slow-sellers": "slow_sellers.py --data DATA",
    "simulation": "simulation.py --workers WORKERS",
    "latency": "latency.py",
    "search-speed": "search_speed.py",
    "wide-data": "last_rows.py --data DATA",
    "many-labels": "many_labels.py",
    "paths": "paths.py",
    "reading": "reading.py",
    "install": "install.py",
    "stream": "stream.py rate gateway",
    "libraries": "libraries.py",
    "alarms": "alarms.py detection",
    "alarms-real": "alarms.py real --data DATA",
    "nab": "nab.py --data DATA",
    "cluster": "cluster.py",
    "papers-automl": "papers.py automl --data DATA",
    "papers-one-step": "papers.py one-step --data DATA",
    "papers-groupings": "papers.py groupings --data DATA",
}
WIDTH = 120


def block_of(name: str) -> re.Pattern[str]:
    return re.compile(rf"(?<=<!-- benchmark: {re.escape(name)} -->\n).*?(?=<!-- end -->)", re.DOTALL)


def page_of(name: str, docs: Path) -> Path:
    (page,) = (path for path in docs.glob("*.md") if block_of(name).search(path.read_text(encoding="utf-8")))
    return page


def provenance(name: str) -> str:
    details = Path("/proc/cpuinfo")
    models = re.findall(r"model name\s*: (.+)", details.read_text()) if details.exists() else []
    cores = os.process_cpu_count()
    return (
        f"*`make benchmarks ONLY={name}`, {datetime.date.today()}: {cores} core{'s' * (cores != 1)} of "
        f"{next(iter(models), platform.machine())}, ONNX Runtime {version('onnxruntime')}.*"
    )


def update(name: str, command: list[str], docs: Path) -> int:
    """The command's exit code. The page is changed only if that is zero."""
    paths = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])
    settings = {"PATH": paths, "PYTHONUTF8": "1", "BENCHMARK_CACHE": str(cache_folder())}
    done = subprocess.run(command, stdout=subprocess.PIPE, encoding="utf-8", env=os.environ | settings)
    if not done.returncode:
        lines = [*done.stdout.strip().splitlines(), "", provenance(name)]
        text = "\n".join(
            line if line.startswith("|") else textwrap.fill(line, WIDTH, break_on_hyphens=False) for line in lines
        )
        page = page_of(name, docs)
        page.write_text(block_of(name).sub(lambda _: f"\n{text}\n\n", page.read_text(encoding="utf-8")), "utf-8")
    return done.returncode


def main() -> None:
    parser = parser_for(__doc__, workers=True)
    parser.add_argument("names", nargs="*", choices=list(SECTIONS), metavar="SECTION", help=", ".join(SECTIONS))
    parser.add_argument("--data", type=Path, help="the folder that docs/benchmarks.md describes")
    arguments, failed = parser.parse_args(), []
    given = {"DATA": arguments.data, "WORKERS": arguments.workers}
    for name in arguments.names or [name for name in SECTIONS if not cache_path(f"written/{name}").exists()]:
        script, *words = SECTIONS[name].split()
        if "DATA" in words and arguments.data is None:
            print(f"{name}: left as it was, for want of DATA=FOLDER", flush=True)
            continue
        began, options = time.monotonic(), [str(given.get(word, word)) for word in words]
        code = update(name, [sys.executable, str(ROOT / "benchmarks" / script), *options], ROOT / "docs")
        outcome = {0: "written", ABSENT: "left as it was, for want of its data or its peer"}.get(code, "FAILED")
        print(f"{name}: {outcome} ({time.monotonic() - began:.0f} s)", flush=True)
        if not code:
            cache_path(f"written/{name}").touch()
        elif code != ABSENT:
            failed.append(name)
    if failed:
        raise SystemExit(f"These failed, and were left as they were: {', '.join(failed)}")


if __name__ == "__main__":
    main()
