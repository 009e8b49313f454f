"""Run every benchmark, or those named: python -m benchmarks [name ...]"""

import sys
from importlib import import_module

NAMES = (
    *("fits_needed", "claims", "overhead", "probing", "whole_run", "workers", "reuse"),
    *("comparing", "methods", "r", "page", "scaling"),
)

if __name__ == "__main__":
    for name in sys.argv[1:] or NAMES:
        print(f"\n{name}")
        for what, beside, figure, target in import_module(f"benchmarks.{name}").run():
            against = f", beside {beside}" if beside else ""
            goal = f" (target: {target})" if target else ""
            print(f"{figure:10.2f}  {what}{against}{goal}", flush=True)
