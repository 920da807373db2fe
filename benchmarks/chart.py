"""Draw docs/images/speed.svg from the first table of docs/speed.md."""

import re
from pathlib import Path

DOCS = Path(__file__).parents[1] / "docs"
LABELS, LONGEST, ROW = 230, 400, 22


def bars() -> list[tuple[str, list[tuple[str, float]]]]:
    lines = re.search(r"(^\|.*\n)+", (DOCS / "speed.md").read_text(), re.MULTILINE)[0].splitlines()
    header, _, *rows = ([cell.strip(" `") for cell in line.strip("|").split("|")] for line in lines)
    return [
        (size, [(row[0].replace("`", ""), float(row[column].split()[0])) for row in rows])
        for column, size in enumerate(header)
        if column
    ]


def draw() -> str:
    shapes, y = [], 0
    for size, times in bars():
        y += ROW + 8
        shapes.append(f'<text x="12" y="{y}" font-weight="bold">{size}</text>')
        for index, (name, seconds) in enumerate(times):
            y, width = y + ROW, LONGEST * seconds / max(time for _, time in times)
            colour = "#9aa5b1" if index else "#c77d0a"
            shapes.append(f'<text x="{LABELS + 22}" y="{y}" text-anchor="end">{name}</text>')
            shapes.append(f'<rect x="{LABELS + 30}" y="{y - 13}" width="{width:.0f}" height="16" fill="{colour}"/>')
            shapes.append(f'<text x="{LABELS + 36 + width:.0f}" y="{y}">{seconds} s</text>')
    size = f'width="{LABELS + LONGEST + 100}" height="{y + ROW}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
    return "\n".join([head, f'<rect {size} fill="white"/>', *shapes, "</svg>\n"])


if __name__ == "__main__":
    (DOCS / "images" / "speed.svg").write_text(draw())
