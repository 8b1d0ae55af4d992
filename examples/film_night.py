"""The back end of a film-night app, on a service that starts empty. Names and films are invented.

    evenhand serve --ledger films.db
    python examples/film_night.py http://127.0.0.1:8000

If the service has a token, give it to both commands in EVENHAND_TOKEN.
"""

import json
import os
import sys
import time
import uuid
from urllib.error import HTTPError
from urllib.parse import quote
from urllib.request import Request, urlopen

RELEASES = {
    "Monday": [
        ("lantern", "The Lantern", ["Drama"], 131),
        ("tin-moon", "Tin Moon", ["Comedy", "Family"], 94),
        ("cellar", "The Cellar Door", ["Horror"], 99),
    ],
    "Tuesday": [
        ("salt-road", "Salt Road", ["Comedy", "Drama"], 108),
        ("ghost-train", "Ghost Train Picnic", ["Comedy", "Horror"], 88),
        ("long-lunch", "The Long Lunch", ["Comedy"], 142),
    ],
    "Friday": [("paper-boats", "Paper Boats", ["Comedy", "Family"], 101)],
}
RATINGS = {
    "ivo": {"lantern": 5, "tin-moon": 4, "cellar": 2, "ghost-train": 3},
    "una": {"lantern": 3, "tin-moon": 5, "cellar": 5},
    "wren": {"tin-moon": 5, "long-lunch": 2},
}


class Client:
    """Calls the service with the operator's token, or with one person's key."""

    def __init__(self, url, key):
        self.url, self.key = url.rstrip("/"), key

    def __call__(self, method, *path, **body):
        address = "/".join([self.url, "v1", *(quote(part, safe="") for part in path)])
        # A real app keeps this key with the write, and sends it again if it has to retry.
        headers = {"Content-Type": "application/json", "Idempotency-Key": str(uuid.uuid4())}
        headers |= {"Authorization": f"Bearer {self.key}"} if self.key else {}
        content = json.dumps(body).encode() if body else None
        try:
            with urlopen(Request(address, content, headers, method=method)) as reply:
                return json.load(reply)
        except HTTPError as error:
            raise SystemExit(f"{method} {address}: {json.load(error)['detail']}") from None


def sign_up(app, name):
    """The key goes to the person's own device, and reaches their own data only."""
    app("PUT", "users", name)
    return Client(app.url, app("POST", "users", name, "keys")["key"])


def release(app, day):
    films = [
        {"item": item, "title": title, "attributes": {"genres": genres, "runtime": minutes}}
        for item, title, genres, minutes in RELEASES[day]
    ]
    print(f"{day}: {app('POST', 'items', items=films)['added']} new.")


def rename_group(app, old, new):
    app("PUT", "groups", new, members=app("GET", "groups", old)["members"])
    app("DELETE", "groups", old)


def wait_for_refit(app, version):
    """Only this script waits. The service goes on answering meanwhile."""
    while (model := app("GET", "model"))["refitting"] or model["version"] <= version:
        if model["error"] and not model["refitting"]:
            raise SystemExit(f"The refit failed: {model['error']}")
        time.sleep(0.2)
    return model["version"]


def main(url):
    app = Client(url, os.environ.get("EVENHAND_TOKEN"))
    phones = {name: sign_up(app, name) for name in RATINGS}
    release(app, "Monday")
    release(app, "Tuesday")
    for name, ratings in RATINGS.items():
        phones[name]("POST", "feedback", member=name, ratings=ratings)
    phones["wren"]("PUT", "users", "wren", limits=["genres!=Horror"])

    app("PUT", "groups", "flat 3", members=list(phones))
    rename_group(app, "flat 3", "Friday club")
    release(app, "Friday")

    tonight = {"group": "Friday club", "where": ["genres=Comedy", "runtime<120"], "seen": "any"}
    picks = app("POST", "recommendations", **tonight, k=2)["items"]
    print("Short comedies that nobody has seen:", ", ".join(pick["title"] for pick in picks))
    choice = app("POST", "choices", **tonight, item=picks[0]["item"])
    print(f"Chosen by {', '.join(choice['members'])}: {choice['title']}")

    version = wait_for_refit(app, app("POST", "model", "refit")["version"])
    print("Refitted.")

    held = phones["una"]("GET", "users", "una", "export")
    print(f"Exported for una: {len(held['ratings'])} ratings, {len(held['choices'])} choice.")
    phones["una"]("DELETE", "users", "una")
    wait_for_refit(app, version)
    print("Erased una. The club is now:", ", ".join(app("GET", "groups", "Friday club")["members"]))


if __name__ == "__main__":
    main(sys.argv[1] if sys.argv[1:] else "http://127.0.0.1:8000")
