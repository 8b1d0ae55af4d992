"""An audit of MovieLens 100K with 1,000 shuffles, against fitting its scorer."""

import json
import subprocess
import sys
import tempfile

import evenhand as eh
from benchmarks.harness import Row, interleaved
from tests.real_data import folder


def measure() -> list[Row]:
    source = str(folder("ml-100k"))
    data = eh.read(source)

    def command(*words):
        line = [sys.executable, "-m", "evenhand", *words]
        return subprocess.run(line, check=True, capture_output=True).stdout

    def audited():
        return json.loads(command("audit", source, "--by", "gender", "--json"))

    with tempfile.TemporaryDirectory() as scratch:

        def fitted():
            return command("fit", source, "-o", f"{scratch}/model")

        document, _ = audited(), fitted()
        assert document["settings"]["shuffles"] == 1000
        assert any(finding["p"] is not None for finding in document["findings"])
        commands = interleaved(audited, fitted)
    eh.audit(data, "gender")
    calls = interleaved(lambda: eh.audit(data, "gender"), lambda: eh.fit(data))
    return [
        Row(
            "`audit --by gender` on MovieLens 100K, 1,000 shuffles",
            "`fit`, start-up included",
            *commands,
            at_most=3,
        ),
        Row(
            "`eh.audit`, without start-up",
            "`eh.fit`",
            *calls,
            note="The audit also fits svd, to predict ratings, and decides for 1,500 groups.",
        ),
    ]


if __name__ == "__main__":
    for row in measure():
        print(" | ".join(row.cells()))
