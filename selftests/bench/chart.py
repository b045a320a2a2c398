# SPDX-License-Identifier: GPL-2.0
"""Draws ratios against stock as an SVG bar chart, on a logarithmic axis."""

from html import escape
from math import ceil, floor, log2
from typing import NamedTuple

WIDTH, LEFT, RIGHT, TOP, STEP = 760, 280, 60, 64, 24


class Bar(NamedTuple):
    label: str
    ratio: float
    target: float


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(words)}</text>'


def box(x: float, y: float, width: float, height: float, colour: str) -> str:
    return (f'<rect x="{x:.1f}" y="{y:.0f}" width="{width:.1f}" '
            f'height="{height:.0f}" fill="{colour}"/>')


def draw(bars: list[Bar], method: str) -> str:
    ratios = [1, 2] + [value for bar in bars for value in bar[1:]]
    low, high = floor(log2(min(ratios))), ceil(log2(max(ratios)))
    bottom = TOP + STEP * len(bars)

    def place(ratio: float) -> float:
        return LEFT + (log2(ratio) - low) / (high - low) * (
            WIDTH - LEFT - RIGHT)

    parts = [box(0, 0, WIDTH, bottom + 56, "#fff"),
             text(16, 26, "How many times better ibduo is than ib_ipoib",
                  'font-size="16" font-weight="bold"'),
             text(16, 46, method, 'fill="#555"'),
             text(16, bottom + 42, "A black mark is the target. "
                  "An orange bar falls short of it.", 'fill="#555"')]
    for power in range(low, high + 1):
        parts += [box(place(2 ** power), TOP, 1, bottom - TOP, "#ddd"),
                  text(place(2 ** power), bottom + 16, f"{2 ** power:g}x",
                       'text-anchor="middle" fill="#555"')]
    for index, (label, ratio, target) in enumerate(bars):
        y = TOP + STEP * index
        start, end = sorted((place(1), place(ratio)))
        parts += [text(LEFT - 10, y + 16, label, 'text-anchor="end"'),
                  box(start, y + 4, end - start, 16,
                      "#2a6fb0" if ratio >= target else "#d9822b"),
                  box(place(target) - 1, y + 2, 2, 20, "#000"),
                  text(max(end, place(target)) + 6, y + 16, f"{ratio:.2f}x")]
    return "\n".join([
        "<!-- SPDX-License-Identifier: GPL-2.0 -->",
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" '
        f'height="{bottom + 56}" font-family="sans-serif" font-size="13">',
        *parts, "</svg>\n"])
