"""Turns stored results into Markdown."""

from collections.abc import Iterable

import numpy as np

from .harness import Record
from .speed import MB

# 90% intervals should cover these shares of all rows, and of each third.
COVERAGE_LIMITS = [(0.885, 0.915)] + 3 * [(0.83, 0.96)]


def markdown(header: str, rows: Iterable[Iterable[object]]) -> str:
    """Returns a table, or nothing if it has no rows. The header's names are parted by bars."""
    names = header.split("|")
    lines = [[str(cell) for cell in row] for row in rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in [names, ["---"] * len(names), *lines]) if lines else ""


def figure(value: float | None, digits: int = 3) -> str:
    if value is None:
        return ""
    decimals = digits - 1 - int(np.floor(np.log10(abs(value) or 1)))
    return f"{value:,.{max(decimals, 0)}f}"


def seconds(value: float) -> str:
    return f"{figure(value)} s"


def megabytes(count: int) -> str:
    return f"{count / MB:,.0f} MB"


def verdict(met: bool) -> str:
    return "met" if met else "**missed**"


def is_met(r: Record) -> bool:
    fast = r["ratio"] >= r["least_ratio"] if "least_ratio" in r else r["ratio"] <= r["most_ratio"]
    accurate = "most_error" not in r or r["error"] <= r["most_error"]
    return bool(fast and accurate and (not r["most_bytes"] or r["peak_bytes"] < r["most_bytes"]))


def speed_row(r: Record) -> list[str]:
    against_peer = "least_ratio" in r
    sample = f", from {r['other_queries']:,} queries" if r["other_queries"] < r["queries"] else ""
    target = f"≥ {r['least_ratio']:,}×" if against_peer else f"≤ {r['most_ratio']}×"
    return [
        r["title"],
        seconds(r["seconds"]) + (f" (fit {seconds(r['fit_seconds'])})" if r["whole_command"] else ""),
        megabytes(r["peak_bytes"]),
        r["other"],
        seconds(r["other_seconds"]) + sample,
        f"**{figure(r['ratio'])}×** as fast" if against_peer else f"{figure(r['ratio'])}× the time",
        target + (f", < {megabytes(r['most_bytes'])}" if r["most_bytes"] else ""),
        verdict(is_met(r)),
        f"{r['difference']:.0e}",
    ]


def speed_table(records: Iterable[Record]) -> str:
    return markdown("Workload|gclpr|Memory|Against|Its time|Ratio|Target|Result|Difference", map(speed_row, records))


def speed(records: list[Record]) -> dict[str, str]:
    return {"speed": speed_table(records)}


def kriging_peak_row(r: Record) -> list[str]:
    shares = [f"{figure(r[key])} GFLOP/s, {r[key] / r['peak_gflops']:.0%}" for key in ("gflops", "cholesky_gflops")]
    return [f"{figure(r['nanoseconds'])} ns", *shares, f"{figure(r['peak_gflops'])} GFLOP/s"]


def kriging(records: list[Record]) -> dict[str, str]:
    peaks = (kriging_peak_row(r) for r in records if "table" in r)
    parts = [
        speed_table(r for r in records if "table" not in r),
        markdown("A cell, on one core|Whole engine|Its Cholesky alone|AVX2 FMA peak", peaks),
    ]
    return {"kriging": "\n".join(filter(None, parts))}


def defaults_row(r: Record) -> list[str]:
    def error(key: str) -> str:
        return f", error {figure(r[key], 2)}" if key in r else ""

    limits = [f"≤ {r['most_ratio']}×"]
    limits += [f"< {megabytes(r['most_bytes'])}"] if r["most_bytes"] else []
    limits += [f"error ≤ {r['most_error']}"] if "most_error" in r else []
    fit = f" (fit {seconds(r['fit_seconds'])})" if "fit_seconds" in r else ""
    ours = [seconds(r["seconds"]) + fit + error("error"), megabytes(r["peak_bytes"])]
    theirs = [r["other"], seconds(r["other_seconds"]) + error("other_error")]
    return [r["title"], *ours, *theirs, f"{figure(r['ratio'])}× the time", ", ".join(limits), verdict(is_met(r))]


def defaults(records: list[Record]) -> dict[str, str]:
    rows = (defaults_row(each) for r in records for each in r["comparisons"])
    return {"defaults": markdown("Job|gclpr|Memory|Against|Its time|Ratio|Target|Result", rows)}


def tenfold_row(r: Record) -> list[str]:
    sizes = [r["title"], f"{r['rows']:,}", f"{r['queries']:,}"]
    return [
        *sizes,
        seconds(r["seconds"]),
        megabytes(r["peak_bytes"]),
        seconds(r["fit_seconds"]),
        megabytes(r["fit_peak_bytes"]),
    ]


def paths_row(r: Record) -> list[str]:
    slower = [
        f"{seconds(r[key])} ({figure(r[key] / r['seconds'])}×)" for key in ("one_core_seconds", "pure_go_seconds")
    ]
    return [r["title"], seconds(r["seconds"]), *slower]


def peak_row(r: Record) -> list[str]:
    rates = [f"{figure(r[key])} GFLOP/s" for key in ("gflops", "peak_gflops")]
    return [f"{figure(r['nanoseconds_a_pair'])} ns", *rates, f"{r['gflops'] / r['peak_gflops']:.0%}"]


def huge_rows(r: Record) -> list[list[str]]:
    costs = [1e9 * grid["seconds"] / grid["side"] ** 2 for grid in r["grids"]]
    rows = [
        [
            f"{grid['side']:,} × {grid['side']:,}",
            seconds(grid["seconds"]),
            f"{figure(cost)} ns",
            megabytes(grid["peak_bytes"]),
        ]
        for grid, cost in zip(r["grids"], costs, strict=True)
    ]
    met = costs[1] <= costs[0] and r["grids"][1]["peak_bytes"] < r["most_bytes"]
    return [[*rows[0], "", ""], [*rows[1], f"no more a cell, < {megabytes(r['most_bytes'])}", verdict(met)]]


def fits_row(r: Record) -> list[str]:
    ratio = r["seconds"] / r["other_seconds"]
    judged = [f"≤ {r['most_ratio']}×", verdict(ratio <= r["most_ratio"])] if r["most_ratio"] else ["", ""]
    ours = [seconds(r["seconds"]), f"{figure(1e6 * r['seconds'] / r['rows'])} µs", megabytes(r["peak_bytes"])]
    return [r["title"], f"{r['rows']:,}", *ours, seconds(r["other_seconds"]), f"{figure(ratio)}× the time", *judged]


def python_row(r: Record) -> list[str]:
    ratio = r["seconds"] / r["go_seconds"]
    times = [seconds(r["seconds"]), seconds(r["go_seconds"]), f"{figure(ratio)}× the time"]
    return [f"{r['rows']:,}", f"{r['queries']:,}", *times, f"≤ {r['most_ratio']}×", verdict(ratio <= r["most_ratio"])]


def extras(records: list[Record]) -> dict[str, str]:
    def of(table: str) -> list[Record]:
        return [r for r in records if r["table"] == table]

    return {
        "tenfold": markdown("Workload|Rows|Queries|Time|Memory|Fit time|Fit memory", map(tenfold_row, of("tenfold"))),
        "huge": markdown("Cells|Time|A cell|Memory|Target|Result", (row for r in of("huge") for row in huge_rows(r))),
        "paths": markdown("Workload|All cores|One core|Pure Go, all cores", map(paths_row, of("paths"))),
        "peak": markdown("A pair|Dense workload|FMA peak|Share", map(peak_row, of("peak"))),
        "python": markdown("Rows|Queries|From NumPy|From Go|Ratio|Target|Result", map(python_row, of("python"))),
        "fits": markdown("Fit|Rows|gclpr|A row|Memory|Boosted trees|Ratio|Target|Result", map(fits_row, of("fits"))),
    }


def accuracy_row(r: Record) -> list[str]:
    rivals = {"paper": r["paper"], "boosted trees": r["boosted"], "forest": r["forest"]}
    better = [name for name, error in rivals.items() if error is not None and error < r["rmse"]]
    gaps = f" ({r['unpredicted']} unpredicted)" if r["unpredicted"] else ""
    limit = f"{r['limit']}, {verdict(r['rmse'] <= r['limit'] and not gaps)}" if r["limit"] else ""
    ours = figure(r["rmse"], 4) if better else f"**{figure(r['rmse'], 4)}**"
    return [r["data"], r["model"], ours + gaps, limit, *(figure(e, 4) for e in rivals.values()), ", ".join(better)]


def coverage_row(r: Record) -> list[str]:
    met = all(low <= share <= high for share, (low, high) in zip(r["coverage"], COVERAGE_LIMITS, strict=True))
    return [r["data"], *(f"{share:.1%}" for share in r["coverage"]), verdict(met)]


def accuracy(records: list[Record]) -> dict[str, str]:
    covered = (coverage_row(r) for r in records if r["coverage"])
    return {
        "accuracy": markdown("Data|Model|gclpr|Limit|Paper|Boosted trees|Forest|Loses to", map(accuracy_row, records)),
        "coverage": markdown("Data|All rows|Lowest third|Middle third|Highest third|Result", covered),
    }
