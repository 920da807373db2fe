import json
from pathlib import Path

from grafana_foundation_sdk.cog.encoder import JSONEncoder

from grafana.boards import overview, quality, quarantine, releases

FOLDER = Path(__file__).parent.parent / "dashboards"


def generated() -> dict[str, str]:
    """Each file's name and text."""
    boards = (module.board() for module in (overview, quality, quarantine, releases))
    return {
        f"{str(board.uid).removeprefix('medallion-')}.json": json.dumps(board, cls=JSONEncoder, indent=2) + "\n"
        for board in boards
    }


if __name__ == "__main__":
    for name, text in generated().items():
        (FOLDER / name).write_text(text, encoding="utf-8")
