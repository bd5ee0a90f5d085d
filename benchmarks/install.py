"""The size on disk of the runtime and of the packages that it needs, as they are installed here.

python benchmarks/install.py
"""

import tomllib
from collections.abc import Iterable
from importlib.metadata import distribution
from pathlib import Path

from packaging.requirements import Requirement

from harness import ROOT, show

SHOWN = 3


def megabytes(paths: Iterable[Path]) -> float:
    return sum(path.stat().st_size for path in paths if path.is_file()) / 1e6


def main() -> None:
    wanted, sizes = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"], {}
    while wanted:
        need = Requirement(wanted.pop())
        if need.marker is None or need.marker.evaluate({"extra": ""}):
            package = distribution(need.name)
            if package.name not in sizes:
                sizes[package.name] = megabytes(Path(each.locate()) for each in package.files or ())
                wanted += package.requires or ()
    largest = sorted(sizes, key=lambda name: -sizes[name])[:SHOWN]
    own = megabytes((ROOT / "runtime" / "fc_runtime").rglob("*"))
    cells = [own, *(sizes[name] for name in largest), own + sum(sizes.values())]
    show(["fc_runtime", *largest, "With all the rest"], [[f"{each:.1f} MB" for each in cells]])


if __name__ == "__main__":
    main()
