"""Run the `run()` of each benchmark module, and print its rows as a Markdown table."""

import pkgutil
import sys
from importlib import import_module
from itertools import chain

import benchmarks
from benchmarks.harness import yardstick

modules = {module.name for module in pkgutil.iter_modules(benchmarks.__path__)}
names = sorted(modules - {"__main__", "harness"})
if unknown := set(sys.argv[1:]) - set(names):
    sys.exit(f"No benchmark {unknown.pop()!r}. There are: {', '.join(names)}.")

print(f"One yardstick: {1000 * yardstick():.1f} ms")
for name in sys.argv[1:] or names:
    module = import_module(f"benchmarks.{name}")
    header = getattr(module, "HEADER", ("Work", "preclin", "Measured", "Target"))
    print(f"\n### {name}\n")
    for row in chain([header, ["---"] * len(header)], module.run()):
        print("| " + " | ".join(row) + " |", flush=True)
