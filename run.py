"""Sets up a private environment in .venv, then runs the app or the tests. It needs only Python and pip.

python3 run.py demo       or any other biosec-review command
python3 run.py test       further arguments go to pytest
python3 run.py lint
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

import biosec_review  # noqa: F401  (it stops on a system that we do not support, before anything is installed)

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
BIN = ENVIRONMENT / "bin"


def install(extra: str) -> None:
    """Install the pinned versions, unless the same were installed before."""
    pins = ROOT / "constraints.txt"
    wanted = hashlib.sha256(pins.read_bytes() + (ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)).hexdigest()
    stamp = ENVIRONMENT / f"installed-{extra or 'app'}"
    if stamp.exists() and stamp.read_text() == wanted:
        return
    print(f"Installing into {ENVIRONMENT}. This happens once.", file=sys.stderr)
    venv.create(ENVIRONMENT, with_pip=True)
    pip = [BIN / "python", "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--constraint", pins]
    subprocess.run([*pip, "--editable", f"{ROOT}[{extra}]" if extra else ROOT], check=True, stdout=sys.stderr)
    if extra == "test":  # the outside check of Gwet's AC1; it asks for an old scipy and pandas, but runs on ours
        subprocess.run([*pip, "--no-deps", "irrCAC"], check=True, stdout=sys.stderr)
    stamp.write_text(wanted)


def lint() -> None:
    subprocess.run([BIN / "ruff", "check"], check=True, cwd=ROOT)
    subprocess.run([BIN / "ruff", "format", "--check", "--quiet"], check=True, cwd=ROOT)
    subprocess.run([BIN / "mypy"], check=True, cwd=ROOT)
    subprocess.run([BIN / "lint-imports"], check=True, cwd=ROOT)


def test(arguments: list[str]) -> None:
    workers = min(4, (os.cpu_count() or 1) + 1)  # one more than cores, since tests often wait for an app or a browser
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or each process that a test starts would compile the source anew
    pytest = [BIN / "python", "-m", "pytest", "-n", str(workers), "--dist", "worksteal"]
    subprocess.run([*pytest, *arguments], check=True, cwd=ROOT)


def main(arguments: list[str]) -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("biosec-review needs Python 3.11 or later.")
    task = arguments[0] if arguments[:1] in (["test"], ["lint"]) else ""
    install(task)
    if task == "lint":
        lint()
    elif task == "test":
        test(arguments[1:])
    else:
        os.execv(BIN / "biosec-review", ["biosec-review", *arguments])


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except subprocess.CalledProcessError as error:
        sys.exit(error.returncode)
