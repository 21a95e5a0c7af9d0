"""What is shipped, and what each package may import. `.ci/wheel` goes on to build, install and run a wheel."""

import ast
import shutil
import subprocess
import sys
import tarfile
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
FOLDERS = ("cython_ext", "edge", "host", "systemd")
MAY_IMPORT = {
    "cython_ext/strikeoff_kernels": {"strikeoff_kernels", "numpy"},
    "edge/strikeoff_firmware": {"strikeoff_firmware"},
}


def imports_of(package):
    nodes = [node for path in (ROOT / package).rglob("*.py") for node in ast.walk(ast.parse(path.read_bytes()))]
    names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    names += [node.module for node in nodes if isinstance(node, ast.ImportFrom) and not node.level]
    return {name.partition(".")[0] for name in names} - sys.stdlib_module_names


@pytest.mark.parametrize("package", MAY_IMPORT)
def test_kernels_and_firmware_stand_alone(package):
    assert imports_of(package) <= MAY_IMPORT[package]


def test_the_edge_does_not_import_the_host():
    assert "strikeoff_host" not in imports_of("edge/strikeoff_edge")


def test_every_kernel_is_built_with_the_same_flags_and_has_a_stub():
    modules = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["ext-modules"]
    sources = sorted(ROOT.glob("cython_ext/*/*.pyx"))
    assert sorted(ROOT / module["sources"][0] for module in modules) == sources
    assert len({tuple(module["extra-compile-args"]) for module in modules}) == 1
    assert all(source.with_suffix(".pyi").exists() for source in sources)


def test_the_sdist_holds_every_source_file(tmp_path):
    pytest.importorskip("Cython", reason="building needs the dev extra")
    source, built = tmp_path / "source", shutil.ignore_patterns("*.so", "*.c", "*.egg-info", "__pycache__")
    for folder in FOLDERS:
        shutil.copytree(ROOT / folder, source / folder, ignore=built)
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    files = {path.relative_to(source).as_posix() for path in source.rglob("*") if path.is_file()}
    build = "import sys, setuptools.build_meta as backend; backend.build_sdist(sys.argv[1])"
    subprocess.run([sys.executable, "-c", build, tmp_path], cwd=source, check=True, capture_output=True)
    with tarfile.open(next(tmp_path.glob("*.tar.gz"))) as sdist:
        assert files - {name.partition("/")[2] for name in sdist.getnames()} == set()
