"""`evenhand room`: its link and QR code, its keyboard, and a phone on the same network."""

import json
import os
import pty
import re
import secrets
import shutil
import socket
import subprocess
import sys
from types import SimpleNamespace

import httpx
import pytest
import segno

from evenhand import InputError
from evenhand.cli.views.room import qr_code
from evenhand.service.rooms import lan
from tests.rooms.friends import FOOD, TASTES, Party, RoomCommand
from tests.services import absent

LAPTOP, PHONE = "192.168.77.1", "192.168.77.2"
PHONE_SCRIPT = """
import json, sys, httpx
link, host_key = sys.argv[1:]
base, room = link.split("/room/")
client, room = httpx.Client(base_url=base, trust_env=False, timeout=60), f"/v1/rooms/{room}"
key = client.post(room + "/members", json={"name": "Ana"}).json()["key"]
member, host = ({"Authorization": "Bearer " + each} for each in (key, host_key))
client.post(room + "/answers", json={"item": "Thai", "value": 5}, headers=member).raise_for_status()
result = client.post(room + "/close", headers=host).json()["result"]
print(json.dumps({
    "page": client.get(link).status_code,
    "pick": result["items"][0]["item"],
    "link": client.get(room + "/link", headers=member).json()["url"],
    "people": client.get("/v1/people", headers=member).status_code,
    "open": client.post("/v1/rooms", json={"options": ["x"]}).status_code,
}))
"""


def party_of(command, client):
    base, room = command.link.split("/room/")
    client.base_url = base
    return Party(client, {"id": room, "host_key": command.host_link.split("#host=")[1]})


def test_the_terminals_qr_code_is_the_links():
    link = "http://192.168.1.20:8000/room/" + "x" * 22
    lines = qr_code(link).plain.split("\n")
    rows = [[int(c in dark) for c in line] for line in lines for dark in ("▀█", "▄█")]
    assert [row[3:-3] for row in rows[3:-4]] == list(
        map(list, segno.make_qr(link, error="l").matrix)
    )


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ([], "Name some options"),
        (["Pizza", "--where", "a=b"], "--source"),
        (["Pizza", "--budget", "price=9"], "--budget narrows"),
        (["Pizza", "--host", "127.0.0.1"], "needs --lan"),
        (["Pizza", " "], "cannot be blank"),
    ],
)
def test_mistakes_are_refused_before_anything_is_made(cli, tmp_path, words, said):
    code, _, errors = cli("room", *words)
    assert code == 2 and said in errors and not list(tmp_path.iterdir())


def test_wifi_comes_before_virtual_networks_and_a_public_address_never(monkeypatch):
    interfaces = {
        "lo": "127.0.0.1",
        "eth1": "93.184.216.34",
        "eth2": "169.254.3.4",
        "down": "10.0.0.9",
    }
    monkeypatch.setattr(
        lan.psutil,
        "net_if_addrs",
        lambda: {
            n: [SimpleNamespace(family=socket.AF_INET, address=a)] for n, a in interfaces.items()
        },
    )
    monkeypatch.setattr(
        lan.psutil,
        "net_if_stats",
        lambda: {n: SimpleNamespace(isup=n != "down") for n in interfaces},
    )
    with pytest.raises(InputError, match="no local network"):
        lan.lan_addresses()
    interfaces |= {"docker0": "172.17.0.1", "eth0": "10.1.1.5", "wlan0": "192.168.1.20"}
    assert lan.lan_addresses() == ["192.168.1.20", "10.1.1.5", "172.17.0.1"]


@pytest.mark.slow
def test_the_host_can_do_it_all_at_the_keyboard_and_next_time_turns_carry_over(tmp_path):
    keyboard, terminal = pty.openpty()
    with httpx.Client(timeout=120) as client:
        with RoomCommand(tmp_path, *FOOD, "--port", 0, stdin=terminal) as command:
            party = party_of(command, client)
            assert command.link.startswith("http://127.0.0.1:")
            os.write(keyboard, b"\n")
            command.printed("Not everyone has finished")
            party.tell(TASTES)
            command.printed("Cy has finished")
            os.write(keyboard, b"\n")
            command.printed(r"1\. Thai: ")
            os.write(keyboard, b"1\n")
            command.printed("You went with Thai")
            with party.events("Ana") as events:
                assert next(events)["chosen"] == "Thai"
                command.process.terminate()
                assert list(events) == [] and command.process.wait(15) == 0
        with RoomCommand(tmp_path, *FOOD, "--port", 0) as command:
            following = party_of(command, client)
            following.join("Ana", party.keys["Ana"])
            assert following.id != party.id and following.keys["Ana"] == party.keys["Ana"]
    os.close(keyboard)
    os.close(terminal)


@pytest.mark.slow
def test_a_room_over_a_catalogue(catalogue, tmp_path):
    catalogue.save(tmp_path / "model")
    words = ("--source", "model", "--where", "genre!=drama", "--port", 0)
    words += ("--limit", "Kit:genre!=horror", "--at-most", "genre=1")
    with RoomCommand(tmp_path, *words) as command, httpx.Client(timeout=120) as client:
        assert party_of(command, client).tell({"Di": {"f2": 1, "f3": 5}}).close() == ["f3"]


def test_a_room_opens_on_a_ledger_that_has_people_and_no_items(catalogue, tmp_path):
    catalogue.remembering(tmp_path / "evenhand.db").rate("newcomer", {"f2": 5})
    with RoomCommand(tmp_path, *FOOD, "--port", 0) as command, httpx.Client(timeout=120) as client:
        assert party_of(command, client).tell(TASTES).close()[0] == "Thai"


@pytest.fixture
def network():
    """Two new network namespaces joined to each other only. Gives the command to enter each."""
    if shutil.which("ip") is None:
        absent("The ip command is not on PATH (Debian: iproute2).")
    laptop, phone = names = [
        f"evenhand-{side}-{secrets.token_hex(4)}" for side in ("laptop", "phone")
    ]
    steps = [f"netns add {name}" for name in names]
    steps.append(f"-n {laptop} link add wlan0 type veth peer name wlan0 netns {phone}")
    for name, address in ((laptop, LAPTOP), (phone, PHONE)):
        steps += [f"-n {name} address add {address}/24 dev wlan0", f"-n {name} link set wlan0 up"]
    try:
        for step in steps:
            done = subprocess.run(["ip", *step.split()], capture_output=True, text=True)
            if done.returncode:
                absent(f"Network namespaces cannot be made here: {done.stderr.strip()}.")
        yield [("ip", "netns", "exec", name) for name in names]
    finally:
        for name in names:
            subprocess.run(["ip", "netns", "delete", name], capture_output=True)


@pytest.mark.slow
def test_a_phone_on_the_same_network_reaches_the_room_and_nothing_else(network, tmp_path):
    laptop, phone = network
    with RoomCommand(tmp_path, *FOOD, "--lan", inside=laptop) as command:
        assert re.fullmatch(rf"http://{LAPTOP}:8000/room/[\w-]{{22}}", command.link)
        script = [sys.executable, "-c", PHONE_SCRIPT, command.link, command.host_link.split("=")[1]]
        done = subprocess.run([*phone, *script], capture_output=True, text=True, timeout=300)
        assert done.returncode == 0, done.stderr
        seen = json.loads(done.stdout)
        assert seen == {
            "page": 200,
            "pick": "Thai",
            "link": command.link,
            "people": 401,
            "open": 401,
        }
