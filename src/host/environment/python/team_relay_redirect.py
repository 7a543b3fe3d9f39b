"""Makes Python import the project from one of a run's directories, whenever it would take it from the checkout.

An editable install can be a path, a link or an import hook of the build tool's own. So this looks only at where an
import ends up.
"""

import os
import sys
from importlib.machinery import PathFinder
from importlib.util import spec_from_file_location

import team_relay_places as places


def is_inside(folder, path):
    return (path + os.sep).startswith(folder.rstrip(os.sep) + os.sep)


def redirect(path):
    """The same path in the directory, or None if it is not one of the project's own files."""
    real = os.path.realpath(path)
    if not is_inside(places.checkout, real) or is_inside(places.worktree, real):
        return None
    prefixes = [*places.environments, os.path.realpath(sys.prefix), os.path.realpath(sys.base_prefix)]
    if any(is_inside(places.checkout, prefix) and is_inside(prefix, real) for prefix in prefixes):
        return None
    # setuptools' strict mode puts a folder of links on the path. The imports through them are redirected.
    if "__editable__" in real:
        return None
    return os.path.normpath(os.path.join(places.worktree, os.path.relpath(real, places.checkout)))


def redirect_all(paths):
    return [(os.path.isabs(path) and redirect(path)) or path for path in paths]


def missing(name):
    """An answer of None would let the next finder take the checkout's."""
    raise ModuleNotFoundError(f"No module named {name!r}", name=name)


class Redirection:
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        if name in places.copies:
            return PathFinder.find_spec(name, [places.copies[name]]) or missing(name)
        later = sys.meta_path[sys.meta_path.index(cls) + 1 :]
        specs = (finder.find_spec(name, path, target) for finder in later if hasattr(finder, "find_spec"))
        spec = next(filter(None, specs), None)
        if spec is None:
            return None
        if not spec.has_location:
            # A namespace package has folders and no file.
            folders = list(spec.submodule_search_locations or [])
            if redirect_all(folders) != folders:
                spec.submodule_search_locations = redirect_all(folders)
            return spec
        own = redirect(spec.origin)
        if own is None:
            return spec
        return spec_from_file_location(name, own) if os.path.exists(own) else missing(name)


def install():
    """May be called again, after more has been added to the path."""
    sys.dont_write_bytecode = True
    own_folder = os.path.dirname(__file__)
    paths = [path for path in redirect_all(sys.path) if path != own_folder]
    sys.path[:] = dict.fromkeys(paths)
    if Redirection in sys.meta_path:
        sys.meta_path.remove(Redirection)
    sys.meta_path.insert(0, Redirection)
