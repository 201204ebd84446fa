"""What is installed. The client itself is tested against the daemon, in tests/daemon/masks.rs."""

import os
import subprocess
import sys
from importlib.metadata import distribution
from pathlib import Path

import bgsubd

ROOT = Path(__file__).parents[3]


def python(*arguments: object, folder: Path) -> str:
    done = subprocess.run([sys.executable, *map(str, arguments)], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_wheel_suits_every_python_and_links_neither_ffmpeg_nor_opencv() -> None:
    assert "Tag: cp310-abi3-" in (distribution("bgsubd").read_text("WHEEL") or "")
    (library,) = Path(bgsubd.__file__).parent.glob("*.so")
    linked = subprocess.run(["ldd", library], capture_output=True, text=True, check=True).stdout
    assert "libc.so" in linked and not any(name in linked for name in ["libav", "opencv", "libpython"])


def test_the_types_are_installed_and_true(tmp_path: Path) -> None:
    assert Path(bgsubd.__file__).with_name("py.typed").exists()
    python("-m", "mypy.stubtest", "bgsubd._native", folder=tmp_path)


def test_the_debian_packages_copy_installs_without_rust_and_says_what_it_lacks(tmp_path: Path) -> None:
    source, site = tmp_path / "source", tmp_path / "site"
    subprocess.run([ROOT / "scripts/python-client", source], check=True)
    files = sorted(source.rglob("*"))
    install = [sys.executable, "-m", "pip", "install", "--no-deps", "--no-build-isolation", "--target", str(site)]
    subprocess.run([*install, source], env={**os.environ, "PATH": ""}, check=True)
    assert sorted(source.rglob("*")) == files
    program = "import bgsubd\ntry: bgsubd.Subtractor()\nexcept ImportError as error: print(bgsubd.socket_masks, error)"
    assert "only the daemon's client" in python("-c", program, folder=site)
