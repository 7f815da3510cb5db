"""Runs Python with pinned packages: pinned.py REQUIREMENTS VENV ARGUMENT...

The virtual environment is made on first use, and again when the requirements or Python change.
"""

import fcntl
import os
import subprocess
import sys
import venv
from pathlib import Path


def prepare(requirements: Path, folder: Path) -> Path:
    """Returns the environment's interpreter."""
    python, receipt = folder / "bin" / "python", folder / "installed.txt"
    wanted = f"{sys.version}\n{requirements.read_text()}"
    folder.parent.mkdir(parents=True, exist_ok=True)
    # Tests run side by side, and only one may install.
    with folder.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (python.exists() and receipt.exists() and receipt.read_text() == wanted):
            venv.create(folder, clear=True, symlinks=True, with_pip=True)
            pip = [python, "-m", "pip", "--quiet", "--disable-pip-version-check"]
            subprocess.run([*pip, "install", "--requirement", requirements], check=True)
            receipt.write_text(wanted)
    return python


if __name__ == "__main__":
    requirements, folder, *arguments = sys.argv[1:]
    python = prepare(Path(requirements), Path(folder))
    os.execv(python, [python, *arguments])
