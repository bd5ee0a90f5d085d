"""The size on disk of what `pip install .` brings, bytecode included.

python benchmarks/install.py
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from harness import ROOT, show

SHOWN = 3


def megabytes(folder: Path, pattern: str = "**/*") -> float:
    return sum(path.stat().st_size for path in folder.glob(pattern) if path.is_file()) / 1e6


def main(target: Path) -> None:
    options = ["--quiet", "--constraint", ROOT / "constraints.txt", "--target", target]
    subprocess.run([sys.executable, "-m", "pip", "install", *options, ROOT], check=True, stdout=sys.stderr)
    sizes = {each.name: megabytes(target, f"{each.name}*/**/*") for each in target.iterdir() if "." not in each.name}
    shown = ["fc_runtime", *sorted(sizes, key=lambda name: -sizes[name])[:SHOWN]]
    cells = [*(sizes[name] for name in shown), megabytes(target)]
    show([*shown, "With all the rest"], [[f"{each:.1f} MB" for each in cells]])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
