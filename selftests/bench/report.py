# SPDX-License-Identifier: GPL-2.0
"""Turns the benchmark's samples into a table, JSON and a chart.

Usage: report.py DIRECTORY METHOD

Reads DIRECTORY/*/output.log, and writes results.txt, results.json and
results.svg beside those directories.
"""

import json
import sys
from collections import defaultdict
from pathlib import Path
from statistics import median
from typing import Iterator, NamedTuple

import chart
from catalog import COST, RATE, ROWS, TARGETS, WIDTH, Comparison

Key = tuple[str, str]
BARE = ":without-adapter"
WALL_UNITS = {RATE: "GB/s", COST: "ns"}


class Result(NamedTuple):
    comparison: Comparison
    ours: float
    baseline: float
    ratio: float
    # With the simulated adapters' own instructions taken out of both.
    bare_ratio: float | None


def adapter_costs(guest: Path) -> Iterator[tuple[str, float]]:
    """Yields the row, and the adapters' instructions a byte, for each run."""
    symbols = guest / "adapter-symbols"
    if not symbols.exists() or not (guest / "marks").exists():
        return
    code = [fields[0] for fields in map(str.split, symbols.open())
            if fields[1] in "tT"]
    if not code:
        return
    first, last = min(code), max(code)
    runs = (guest / "blocks").read_text().split("\n\n")
    for mark, run in zip((guest / "marks").open(), runs):
        row, size = mark.split()
        if row in ROWS and ROWS[row].unit == RATE:
            blocks = map(str.split, run.strip().splitlines())
            yield row, sum(int(count) for address, count in blocks
                           if first <= address <= last) / int(size)


def read_samples(directory: Path) -> dict[Key, list[float]]:
    samples: dict[Key, list[float]] = defaultdict(list)
    for log in sorted(directory.glob("*/output.log")):
        for line in log.open():
            if line.startswith("sample "):
                _, setup, row, value = line.split()
                samples[setup, row].append(float(value))
        setup = log.parent.name
        for row, cost in adapter_costs(log.parent):
            bare = samples[setup, row + BARE]
            bare.append(1 / (1 / samples[setup, row][len(bare)] - cost))
    return samples


def take_medians(samples: dict[Key, list[float]]) -> dict[Key, float]:
    medians = {key: median(values) for key, values in samples.items()}
    for (setup, row), value in list(medians.items()):
        if (f"{row}:above-veth" in ROWS and setup in ("ibduo", "stock")
                and ("veth", row) in medians):
            medians[setup, f"{row}:above-veth"] = value - medians["veth", row]
    return medians


def compare(medians: dict[Key, float]) -> Iterator[Result]:
    for each in TARGETS + WIDTH:
        ours = medians.get((each.ours, each.row))
        baseline = medians.get((each.baseline, each.row))
        if not ours or not baseline:
            continue
        bare = [medians.get((setup, each.row + BARE))
                for setup in (each.ours, each.baseline)]
        yield Result(each, ours, baseline,
                     ours / baseline if ROWS[each.row].unit == RATE
                     else baseline / ours,
                     bare[0] / bare[1] if bare[0] and bare[1] else None)


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}"


def align(lines: list[list[str]], left: int) -> str:
    widths = [max(map(len, column)) for column in zip(*lines)]
    return "".join(
        "  ".join(cell.ljust(width) if i < left else cell.rjust(width)
                  for i, (cell, width) in enumerate(zip(line, widths))
                  ).rstrip() + "\n" for line in lines)


def title(row: str, units: dict[str, str]) -> str:
    return f"{ROWS[row].title} ({units.get(ROWS[row].unit, ROWS[row].unit)})"


def medians_table(medians: dict[Key, float], units: dict[str, str]) -> str:
    lines = [["Row", "Setup", "Median", "Without adapter"]]
    for row in ROWS:
        for setup in sorted(key[0] for key in medians if key[1] == row):
            bare = medians.get((setup, row + BARE))
            lines.append([title(row, units), setup,
                          figure(medians[setup, row]),
                          figure(bare) if bare else ""])
    return align(lines, 2)


def ratios_table(results: list[Result], units: dict[str, str]) -> str:
    lines = [["Row", "Ours", "Baseline", "Ours", "Baseline", "Better",
              "Without adapter", "Target", ""]]
    for each, ours, baseline, ratio, bare in results:
        lines.append([title(each.row, units), each.ours, each.baseline,
                      figure(ours), figure(baseline), f"{ratio:.2f}x",
                      f"{bare:.2f}x" if bare else "", f"{each.target:g}x",
                      "" if ratio >= each.target else "SHORT"])
    return align(lines, 3)


def main(directory: Path, method: str) -> None:
    units = WALL_UNITS if directory.name == "hosts" else {}
    samples = read_samples(directory)
    medians = take_medians(samples)
    results = list(compare(medians))

    (directory / "results.txt").write_text("\n".join(
        [method + "\n", medians_table(medians, units)]
        + ([ratios_table(results, units)] if results else [])))
    (directory / "results.json").write_text(json.dumps({
        "method": method,
        "figures": [{"setup": setup, "row": row, "median": value,
                     "title": title(row.removesuffix(BARE), units),
                     "samples": samples.get((setup, row), [])}
                    for (setup, row), value in medians.items()],
        "comparisons": [{**result.comparison._asdict(), "ratio": result.ratio,
                         "ratio_without_adapter": result.bare_ratio}
                        for result in results],
    }, indent=1) + "\n")
    (directory / "results.svg").write_text(chart.draw(
        [chart.Bar(each.label, ratio, each.target)
         for each, _, _, ratio, _ in results if each.label],
        method.partition(". ")[0]))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
