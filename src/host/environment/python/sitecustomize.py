"""Redirects the imports of any Python that has this folder on PYTHONPATH, then runs the module that it hides."""

import sys

sys.dont_write_bytecode = True

import team_relay_redirect  # noqa: E402

team_relay_redirect.install()

_this = sys.modules.pop("sitecustomize")
try:
    import sitecustomize  # noqa: F401
except ImportError:
    sys.modules["sitecustomize"] = _this
