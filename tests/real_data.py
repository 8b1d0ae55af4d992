"""Where tests, studies and benchmarks find public data sets, none of which is in the repository."""

import os
import shutil
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FOLDERS = [Path(os.environ.get("EVENHAND_DATA", ROOT.parent / "shared/data")), ROOT / "build/data"]


def folder(name):
    for parent in FOLDERS:
        if (parent / name).is_dir():
            return parent / name
    raise FileNotFoundError(f"The public data set {name} is not in $EVENHAND_DATA or build/data.")


if __name__ == "__main__":
    from evenhand.data.downloads import fetch

    shutil.copytree(fetch("movielens-100k"), FOLDERS[-1] / "ml-100k", dirs_exist_ok=True)
