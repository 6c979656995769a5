"""Prints the README's table of speeds as a bar chart: bench/chart.py >docs/speed.svg"""

import math
import re
from html import escape
from pathlib import Path

README = Path(__file__).parents[1] / "README.md"
WIDTH, LABEL_WIDTH, ROW_HEIGHT, TOP = 760, 370, 26, 34
PIXELS_PER_DOUBLING = 58
STYLE = (
    "text{font:13px sans-serif;fill:#24292f}line{stroke:#8c959f;stroke-opacity:.4}"
    "rect{fill:#2f6fba}.page{fill:#fff}"
)


def position(ratio: float) -> float:
    return LABEL_WIDTH + PIXELS_PER_DOUBLING * math.log2(ratio)


def text(x: float, y: float, anchor: str, words: str) -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{escape(words)}</text>'


def chart(rows: list[tuple[str, str]]) -> str:
    bottom = TOP + ROW_HEIGHT * len(rows)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{bottom + 8}">',
        f"<style>{STYLE}</style>",
        '<rect class="page" width="100%" height="100%"/>',
        text(LABEL_WIDTH - 24, TOP - 14, "end", "Times as fast as the best peer (log scale)"),
    ]
    for tick in (1, 2, 4, 8, 16, 32, 64):
        x = position(tick)
        parts.append(f'<line x1="{x:.0f}" x2="{x:.0f}" y1="{TOP - 6}" y2="{bottom}"/>')
        parts.append(text(x, TOP - 14, "middle", str(tick)))
    for number, (work, ratio) in enumerate(rows):
        y = TOP + ROW_HEIGHT * number
        start, end = sorted((position(1), position(float(ratio))))
        parts.append(f'<rect x="{start:.0f}" y="{y}" width="{end - start:.0f}" height="18"/>')
        parts.append(text(start - 8, y + 14, "end", work.replace("`", "")))
        parts.append(text(end + 6, y + 14, "start", ratio))
    return "\n".join([*parts, "</svg>"])


if __name__ == "__main__":
    print(chart(re.findall(r"^\| (.+) \| .+ \| ([0-9.]+) \|$", README.read_text(), re.MULTILINE)))
