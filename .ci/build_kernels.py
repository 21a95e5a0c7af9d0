"""Builds the kernels outside the tree, with the flags of pyproject.toml: `build_kernels.py FOLDER CC [FLAG ...]`."""

import os
import shutil
import subprocess
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def main(folder: str, compiler: str, *flags: str) -> None:
    built = shutil.ignore_patterns("*.so", "*.c", "__pycache__")
    shutil.copytree(ROOT / "cython_ext/strikeoff_kernels", Path(folder, "strikeoff_kernels"), ignore=built)
    modules = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["ext-modules"]

    def build(module: dict) -> None:
        stem = module["name"].replace(".", "/")
        subprocess.run([sys.executable, "-m", "cython", f"{stem}.pyx"], cwd=folder, check=True)
        options = ["-shared", "-fPIC", "-DNDEBUG", *module["extra-compile-args"], *flags]
        subprocess.run([compiler, *options, f"{stem}.c", "-o", f"{stem}.so"], cwd=folder, check=True)

    with ThreadPoolExecutor(int(os.environ.get("JOBS", os.cpu_count() or 1))) as pool:
        list(pool.map(build, modules))


if __name__ == "__main__":
    main(*sys.argv[1:])
