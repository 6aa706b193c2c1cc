"""The `hallmark` command. Commands import their work late, so that `--help` stays quick."""

import atexit
import gc
import importlib
import pkgutil

from hallmark.cli.root import main

# Each module here adds its commands to the group in `root`.
for module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{module.name}")

atexit.register(gc.freeze)  # or Python spends a tenth of a second collecting what it is leaving

__all__ = ["main"]
