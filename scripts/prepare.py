"""Makes or refreshes .venv from requirements.txt, and builds the dashboard if it is stale."""

import subprocess
import sys
import venv

from dashboard_build import NODE_WHEEL, ROOT, has_node, when_changed

VENV = ROOT / ".venv"
PYTHON = VENV / "bin" / "python"
KERNELS = [ROOT / "simulation/scheduler/framework" / name for name in ("kernels.py", "recipe.py")]


def pip_install(*arguments: str) -> None:
    command = [str(PYTHON), "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    subprocess.run([*command, *arguments], cwd=ROOT, check=True)


def install() -> None:
    print("Installing into .venv. This takes a minute or two, once.", file=sys.stderr)
    pip_install("-r", "requirements.txt", *([] if has_node() else [NODE_WHEEL]))
    pip_install("--no-deps", "--no-build-isolation", "--editable", ".")


def compile_kernels() -> None:
    """Or else the first long run would. It may fail: some machines have no Numba."""
    script = "import simulation.scheduler.framework.machine_code"
    subprocess.run([PYTHON, "-c", script], cwd=ROOT, stderr=subprocess.DEVNULL)


def main() -> None:
    if not (PYTHON.exists() and (VENV / "bin" / "pip").exists()):
        venv.create(VENV, with_pip=True, clear=True, symlinks=True)
    when_changed(VENV / ".installed", [ROOT / "requirements.txt", ROOT / "pyproject.toml"], install)
    subprocess.run([PYTHON, ROOT / "scripts" / "dashboard_build.py"], check=True)
    # As pip does for a wheel. Compiling on the first run would double the time of a small one.
    subprocess.run([PYTHON, "-m", "compileall", "-q", "simulation", "kubesimweb"], cwd=ROOT)
    when_changed(VENV / ".kernels", [*KERNELS, ROOT / "requirements.txt"], compile_kernels)


if __name__ == "__main__":
    try:
        main()
    except subprocess.CalledProcessError as error:
        sys.exit(f"Set-up stopped, because this failed: {' '.join(map(str, error.cmd))}")
