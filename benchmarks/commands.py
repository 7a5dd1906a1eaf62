"""Run the parts of a benchmark, each in a fresh process with one thread."""

import argparse
import os
import subprocess
import sys
from pathlib import Path


def run_parts(description, parts):
    """Run those that the command line names, or all. Each is "module.function"."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("part", nargs="*", help=f"default: all of {', '.join(parts)}")
    chosen = parser.parse_args().part or parts
    if unknown := set(chosen) - set(parts):
        parser.error(f"there is no part {unknown.pop()}")
    environment = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    for name in chosen:
        program = f"import {parts[name].split('.')[0]}; {parts[name]}()"
        command = [sys.executable, "-c", program]
        subprocess.run(command, cwd=Path(__file__).parent, env=environment, check=True)
