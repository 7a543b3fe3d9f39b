"""Packs the installed pytest and build backends into wheels, so that samples install them with no index."""

import sys
import zipfile
from importlib.metadata import distribution
from pathlib import Path

PACKAGES = {
    "pytest": ["pytest", "_pytest", "py.py"],
    "setuptools": ["setuptools", "_distutils_hack", "distutils-precedence.pth"],
    **{name: [name] for name in ["pluggy", "iniconfig", "packaging", "pygments", "flit_core"]},
}

for name, contents in PACKAGES.items():
    installed = distribution(name)
    root = Path(installed.locate_file(""))
    info = f"{name}-{installed.version}.dist-info"
    with zipfile.ZipFile(Path(sys.argv[1], f"{name}-{installed.version}-py3-none-any.whl"), "w") as wheel:
        for file in (file for top in contents for file in [root / top, *(root / top).rglob("*")]):
            if file.is_file() and file.suffix != ".pyc":
                wheel.write(file, file.relative_to(root))
        wheel.writestr(f"{info}/METADATA", installed.read_text("METADATA") or installed.read_text("PKG-INFO"))
        wheel.writestr(f"{info}/entry_points.txt", installed.read_text("entry_points.txt") or "")
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{info}/RECORD", "".join(f"{path},,\n" for path in [*wheel.namelist(), f"{info}/RECORD"]))
