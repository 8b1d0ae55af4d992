"""Run every study of docs/results: python -m studies"""

import runpy
import sys

STUDIES = "scorers thesis learned balanced coverage explanations fairness rounds titles asking"

for name in STUDIES.split():
    print(f"\n## {name}", flush=True)
    try:
        runpy.run_module(f"studies.{name}", run_name="__main__")
    except FileNotFoundError as missing:
        print(f"Skipped the rest of {name}: {missing}", file=sys.stderr)
