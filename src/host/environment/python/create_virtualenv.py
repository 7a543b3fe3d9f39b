"""Makes a virtualenv for one of a run's directories. It is run by the user's own Python.

The virtualenv reads the user's packages where they are, and keeps whatever is installed later to itself.
Arguments: the virtualenv's folder, the user's checkout, and the directory's root.
"""

import json
import os
import shlex
import shutil
import site
import sys
import sysconfig
import venv
from pathlib import Path
from urllib.parse import unquote, urlparse

HERE = Path(__file__).parent
USER_PROGRAMS = Path(sys.executable).parent
IS_VIRTUALENV = sys.prefix != sys.base_prefix


def user_site_folders():
    folders = [site.getusersitepackages()] if site.ENABLE_USER_SITE else []
    return [folder for folder in folders + site.getsitepackages() if os.path.isdir(folder)]


def installed_copies(checkout, worktree):
    """Each module that was copied from the checkout, as by `pip install .`, with the worktree's folder that holds it."""
    for folder in user_site_folders():
        for file in Path(folder).glob("*.dist-info/direct_url.json"):
            origin = json.loads(file.read_text(encoding="utf-8"))
            source = Path(unquote(urlparse(origin["url"]).path)).resolve()
            is_copy = "dir_info" in origin and not origin["dir_info"].get("editable")
            if not is_copy or checkout not in (source, *source.parents):
                continue
            installed = (file.parent / "RECORD").read_text(encoding="utf-8").splitlines()
            for name in {line.split(",")[0].split("/")[0] for line in installed} - {"..", "__pycache__"}:
                for sources in (source, source / "lib", source / "python", source / "src"):
                    if (sources / name).exists():
                        yield Path(name).stem, str(worktree / sources.relative_to(checkout))


def write_redirection(target, checkout, worktree):
    folder = target / "redirection"
    folder.mkdir()
    for name in ("team_relay_redirect.py", "sitecustomize.py"):
        shutil.copyfile(HERE / name, folder / name)
    places = {
        "checkout": str(checkout),
        "worktree": str(worktree),
        "environments": [os.path.realpath(prefix) for prefix in (sys.prefix, sys.base_prefix)],
        "copies": dict(installed_copies(checkout, worktree)),
    }
    (folder / "team_relay_places.py").write_text("".join(f"{name} = {value!a}\n" for name, value in places.items()))

    # A .pth file works where PYTHONPATH does not: under `python -I`, and in a process with an empty environment.
    # Compiled files would change the user's environment, and can hide an edit that keeps a file's size.
    lines = [
        "import sys; sys.dont_write_bytecode = True",
        *(f"import site; site.addsitedir({each!a})" for each in user_site_folders()),
        f"import sys; sys.path.append({str(folder)!a}); import team_relay_redirect; team_relay_redirect.install()",
    ]
    site_packages = next(target.glob("[Ll]ib/**/site-packages"))
    (site_packages / "team-relay.pth").write_text("\n".join(lines) + "\n")


def is_script_of_this_python(file):
    try:
        with open(file, "rb") as opened:
            head = b"\n".join(opened.read(1024).split(b"\n")[:2]).decode(errors="replace")
    except OSError:
        return False
    names_it = any(f"{folder}/python" in head for folder in (USER_PROGRAMS, USER_PROGRAMS.resolve()))
    # A relocatable virtualenv's scripts find the Python beside them.
    return head.startswith("#!") and (names_it or (file.parent == USER_PROGRAMS and "'''exec'" in head))


def write_launcher(file, *command):
    file.write_text(f'#!/bin/sh\nexec {" ".join(shlex.quote(str(word)) for word in command)} "$@"\n')
    file.chmod(0o755)


def write_programs(programs):
    """Gives the virtualenv each of the user's programs, so that `pytest` and `pip` run with its Python."""
    python = programs / "python"
    folders = [USER_PROGRAMS, Path(sysconfig.get_path("scripts"))]
    if site.ENABLE_USER_SITE:
        folders.insert(0, Path(site.getuserbase(), "bin"))
    for file in (file for folder in folders for file in folder.glob("*")):
        own = programs / file.name
        # conda finds its own installation through its Python.
        if os.path.lexists(own) or file.name in ("conda", "mamba") or not os.access(file, os.X_OK):
            continue
        if is_script_of_this_python(file):
            write_launcher(own, python, file)
        elif IS_VIRTUALENV:
            own.symlink_to(file)

    # uv makes environments without pip, and the next one on the PATH would install into its own Python.
    for name in ("pip", "pip3"):
        other = shutil.which(name)
        if other and not (programs / name).exists():
            write_launcher(programs / name, other, "--python", python)


def main():
    target, checkout, worktree = map(Path, sys.argv[1:])
    venv.create(target, clear=True, symlinks=os.name != "nt")
    (target / ".gitignore").write_text("*\n")
    if os.name != "nt":
        write_programs(target / "bin")
    write_redirection(target, checkout, worktree)


main()
