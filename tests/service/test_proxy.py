"""Behind a real TLS proxy, on another port and under a path prefix."""

import ssl

import httpx
import pytest
from playwright.sync_api import expect

import evenhand as eh
from evenhand.service.access import Access
from evenhand.service.app import create_app
from tests.service.clients import TOKEN, on_a_socket
from tests.service.nginx import free_port, running_nginx
from tests.services import running_chromium


@pytest.mark.slow
@pytest.mark.parametrize("slash", ["", "/"], ids=["prefix passed on", "prefix stripped"])
def test_one_setting_makes_the_page_and_the_calls_work(home, tmp_path, slash):
    port = free_port()
    public = f"https://127.0.0.1:{port}/family/tv"
    with (
        on_a_socket(create_app(home, Access(public_url=public))) as (_, url),
        running_nginx(tmp_path, port, f"/family/tv{slash}", url + slash) as certificate,
        httpx.Client(verify=ssl.create_default_context(cafile=certificate), timeout=120) as client,
        running_chromium() as browser,
    ):
        page = browser.new_page(ignore_https_errors=True)
        page.set_default_timeout(120_000)
        page.goto(public)
        for name in ("Add ana", "Add bo", "We chose this: x"):
            page.get_by_role("button", name=name, exact=True).click()
        expect(page.locator("body")).to_contain_text("Recorded", timeout=120_000)
        assert page.url == f"{public}/"
        assert client.get(f"{public}/openapi.json").json()["servers"] == [{"url": public}]
        foreign = {"Origin": f"https://127.0.0.1:{port + 1}"}
        assert client.get(f"{public}/v1/people", headers=foreign).status_code == 403
    assert [choice.item for choice in home.choices("bo")] == ["x"]


def test_the_public_url_names_a_host_and_an_origin():
    access = Access(token=TOKEN, public_url="https://TV.example:443/evenhand/")
    assert access.public == ("https://tv.example", "/evenhand")
    assert access.knows_host("tv.example")
    origins = ("https://tv.example", "http://tv.example", "https://tv.example:8443")
    assert [access.knows_origin(o, "127.0.0.1:8000") for o in origins] == [True, False, False]
    with pytest.raises(eh.InputError, match="EVENHAND_TOKEN"):
        Access(public_url="https://tv.example")


@pytest.mark.parametrize(
    "url",
    ["", "tv.example", "ftp://tv.example", "https://me@tv.example", "https://tv.example/a?b=c"],
)
def test_a_public_url_that_cannot_work_is_refused(url):
    with pytest.raises(eh.InputError, match="public_url"):
        Access(token=TOKEN, public_url=url)
