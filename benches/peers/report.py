"""The table of results, as aligned text or as Markdown."""

from collections.abc import Sequence

from measure import Result

WIDTHS = {
    "case": 23,
    "osculate": 9,
    "peer": 25,
    "peer's time": 11,
    "ratio": 6,
    "target": 6,
    "validity": 0,
}


def figure(value: float) -> str:
    """Three significant digits, with no exponent."""
    return f"{value:#.3g}" if value < 99.95 else f"{value:.0f}"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return ""
    return f"{figure(seconds * 1e3)} ms" if seconds < 1 else f"{figure(seconds)} s"


def line(cells: Sequence[str], markdown: bool) -> str:
    if markdown:
        return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"
    return "  ".join(map(str.ljust, cells, WIDTHS.values())).rstrip()


def header(markdown: bool) -> str:
    names = line(list(WIDTHS), markdown)
    return f"{names}\n{line(['---'] * len(WIDTHS), markdown)}" if markdown else names


def row(result: Result, markdown: bool) -> str:
    ratio = result.ratio
    cells = [
        result.case.scene,
        duration(result.our_seconds),
        result.peer or "",
        duration(result.peer_seconds),
        "" if ratio is None else figure(ratio),
        f"{result.case.target:g}",
        result.fault or ("" if ratio is None else "valid"),
    ]
    return line(cells, markdown)
