"""Data and programs that the tests share."""

import os
import subprocess
import sys
import sysconfig
import textwrap
from pathlib import Path

import numpy as np
import pandas as pd

COMMAND = Path(sysconfig.get_path("scripts"), "gclpr")
CHECKOUT = Path(os.environ.get("GCLPR_CHECKOUT", Path(__file__).parents[2]))


def sales(rows: int = 150, seed: int = 0) -> pd.DataFrame:
    """The price rises by 100 for each unit of area, with noise of deviation 2000."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "lon": random.uniform(-93.7, -93.57, rows),
            "lat": random.uniform(41.98, 42.07, rows),
            "area": random.uniform(800, 2500, rows),
            "year": random.integers(1950, 2010, rows),
            "kind": random.choice(["detached", "flat"], rows),
        },
        index=pd.RangeIndex(1000, 1000 + rows),
    )
    place = 20_000 * np.sin(40 * frame.lon) * np.cos(40 * frame.lat)
    frame["price"] = 50_000 + 100 * frame.area + 30_000 * (frame.kind == "detached") + place
    frame["price"] += random.normal(0, 2000, rows)
    return frame


def run(*words: object, folder: Path | None = None) -> str:
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True, cwd=folder, timeout=900, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def script(text: str, folder: Path | None = None) -> str:
    """Runs a program in an interpreter of its own."""
    return run(sys.executable, "-c", textwrap.dedent(text), folder=folder)
