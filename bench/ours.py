"""Runs gclpr on a workload, through the command or the library."""

import json
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow
import pyarrow.csv
import pyarrow.parquet

from .harness import CORES, Array, Finished, Run, difference, execute, gclpr, program
from .workloads import Columns, Workload

# Tables of more values than this go to Parquet, to keep the set-up short.
MOST_CSV_VALUES = 10_000_000
# Back ends agree to this on any window. It also covers a raster's float32.
TOLERANCE = 1e-5


def write_csv(columns: Columns, stem: Path) -> Path:
    path = stem.with_suffix(".csv")
    pyarrow.csv.write_csv(pyarrow.table(columns), path)
    return path


def write_table(columns: Columns, stem: Path) -> Path:
    if sum(len(column) for column in columns.values()) <= MOST_CSV_VALUES:
        return write_csv(columns, stem)
    path = stem.with_suffix(".parquet")
    pyarrow.parquet.write_table(pyarrow.table(columns), path, compression="none", use_dictionary=False)
    return path


def pick(among: Array | int, count: int) -> Array:
    """Returns a seeded sample, in rising order, of an array or of the numbers below a bound."""
    size = among if isinstance(among, int) else len(among)
    return np.sort(np.random.default_rng(0).choice(among, min(count, size), replace=False))


def probe(picks: Array, tags: str = "", cores: int = CORES, **job: object) -> Run:
    text = json.dumps(job | {"picks": picks.tolist()}, default=str)
    done = execute(program("bench/probe", tags), stdin=text, cores=cores)
    result = json.loads(done.output)
    return Run(result["seconds"], np.array(result["values"], dtype=float), done.peak_bytes)


def grid_command(model: Path, side: int, picks: Array, *more: str, tags: str = "", cores: int = CORES) -> Run:
    """Times the whole of gclpr grid, and reads the values back from its GeoTIFF."""
    raster = model.with_suffix(".tif")
    flags = f"--axes a,b --bounds 0,0,1,1 --size {side}x{side}".split()
    done = gclpr("grid", model, *flags, *more, "-o", raster, tags=tags, cores=cores)
    values = probe(picks, raster=raster, side=side).values
    raster.unlink()
    return Run(done.seconds, values, done.peak_bytes)


class Fitted:
    """A workload's model and queries, as files in a new folder under scratch."""

    def __init__(self, workload: Workload, scratch: Path) -> None:
        self.workload = workload
        self.folder = Path(tempfile.mkdtemp(dir=scratch))
        self.model = self.folder / "model.gclpr"
        self.queries = write_table(workload.queries, self.folder / "queries") if workload.queries else ""
        edges = write_table(workload.edges, self.folder / "edges") if workload.edges else ""
        flags = [flag.format(edges=edges) for flag in workload.fit_flags()]
        data = write_table(workload.data, self.folder / "data")
        self.fit: Finished = gclpr("fit", data, *flags, "-o", self.model)
        if workload.kriging:
            self.workload = replace(workload, mean=self.far_away())

    def far_away(self) -> float:
        """Returns the prediction far from the data, which is kriging's fitted mean."""
        queries = write_csv({name: np.array([1e3]) for name in self.workload.features}, self.folder / "far")
        values = probe(np.arange(1), model=self.model, backend="cpu", queries=queries).values
        assert values is not None
        return float(values[0, 0])

    def library(self, picks: Array, tags: str = "", cores: int = CORES) -> Run:
        """Times Model.Open and the predictions."""
        return probe(picks, tags, cores, model=self.model, backend="cpu", queries=self.queries, side=self.workload.side)

    def command(self, picks: Array, tags: str = "", cores: int = CORES) -> Run:
        return grid_command(self.model, self.workload.side, picks, tags=tags, cores=cores)

    def check(self, picks: Array, *runs: Run) -> float:
        """Compares runs with the reference back end."""
        queries = write_table(self.workload.at(picks), self.folder / "picked")
        reference = probe(np.arange(len(picks)), model=self.model, backend="reference", queries=queries)
        return max(difference(run.values, reference.values, TOLERANCE) for run in runs)
