"""Get single files of a GitHub repository, as they were at one commit."""

import subprocess
from pathlib import Path


def fetch(repository: str, commit: str, patterns: list[str], folder: Path) -> Path:
    """Check out the files that match under `folder`, and return their root. Nothing else is downloaded, nor twice."""
    root = folder / repository
    root.mkdir(parents=True, exist_ok=True)

    def git(*arguments: str) -> str:
        done = subprocess.run(["git", "-C", root, *arguments], capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(f"Could not get {', '.join(patterns)} from {repository}: {done.stderr.strip()}")
        return done.stdout

    git("init", "--quiet")
    git("config", "remote.origin.url", f"https://github.com/{repository}.git")
    if not git("tag", "--list", f"at-{commit}"):
        git(
            "fetch",
            "--quiet",
            "--no-tags",
            "--depth=1",
            "--filter=blob:none",
            "origin",
            f"{commit}:refs/tags/at-{commit}",
        )
    git("checkout", "--quiet", commit, "--", *(f":(glob){pattern}" for pattern in patterns))
    return root
