import io
import re
import time
from contextlib import closing
from http.client import HTTPConnection

import pytest
from click.testing import CliRunner
from werkzeug.security import generate_password_hash

from store.recording import defect_event
from strikeoff_host import client
from strikeoff_host.cli import main
from strikeoff_host.web import guards, signin
from strikeoff_host.web.passwords import hash_password
from web.stage import RunningHost, Visitor

PASSWORD = "warp and weft"


@pytest.fixture
def shared(records):
    """The dashboard as the mill's network sees it. No socket is opened."""
    records.event(defect_event())
    for role in signin.ROLES:
        records.write(
            "add_user", user=role, role=role, password_hash=generate_password_hash(PASSWORD, "pbkdf2:sha256:1")
        )
    records.close()
    return Visitor(records.path, bind="0.0.0.0")


def sign_in(visitor, name, password=PASSWORD, **fields):
    return visitor.post("/login", name=name, password=password, **fields)


def addresses(visitor, method):
    rules = visitor.client.application.url_map.iter_rules()
    return {re.sub("<.*?>", "1", re.sub("<any.*>", "csv", rule.rule)) for rule in rules if method in rule.methods}


def test_without_a_login_only_the_form_and_health_answer(shared):
    for address in addresses(shared, "GET") - {"/login", "/healthz", "/static/1"}:
        answer = shared.get(address)
        assert answer.status_code == 401 or answer.location.startswith("/login"), address
    for address in addresses(shared, "POST") - {"/login", "/logout"}:
        assert shared.post(address).status_code == 401, address
    assert shared.get("/healthz").json == {"status": "down", "reason": "the daemon is not running"}


def test_a_viewer_changes_nothing_and_an_operator_no_settings(shared):
    changes = addresses(shared, "POST") - {"/login", "/logout"}
    sign_in(shared, "Viewer")
    assert shared.get("/defects/1").status_code == 200
    assert {shared.post(address).status_code for address in changes} == {403}
    sign_in(shared, "operator")
    refused = {address for address in changes if shared.post(address).status_code == 403}
    assert refused >= {address for address in changes if address.startswith("/settings")}
    assert "/defects/1/acknowledge" not in refused
    assert shared.get("/api/defects").json[0]["acknowledged_by"] == "operator"


def test_a_wall_display_outlasts_a_person_but_only_looks(shared, monkeypatch):
    wall = Visitor(shared.client.application.config["DATABASE"], bind="0.0.0.0")
    sign_in(shared, "operator")
    sign_in(wall, "engineer", wall="on")
    assert wall.post("/defects/1/acknowledge").status_code == 403
    start_s = time.time()
    for days in (1, 300, 600):
        monkeypatch.setattr(time, "time", lambda days=days: start_s + days * 86400)
        assert (shared.get("/").status_code, wall.get("/").status_code) == (302, 200)


def test_the_user_command_sets_passwords_and_a_new_one_signs_out(shared, records):
    def user(*words, typed=None):
        return CliRunner().invoke(main, ["user", *words, "--db", str(records.path)], input=typed)

    assert "at least 8" in user("add", "Zoë", typed="short\n").stderr
    assert user("add", "Zoë", typed="pässword one\r\n").exit_code == 0
    assert sign_in(shared, "zoe\u0308", "pa\u0308ssword one").status_code == 200
    assert user("role", "zoë", "operator").exit_code == 0
    assert shared.post("/defects/1/acknowledge").status_code == 200
    assert user("password", "zoë", typed="password two\n").exit_code == 0
    assert shared.get("/").status_code == 302
    assert re.search(r"zoë +operator", user("list").stdout)


def test_guessing_is_slowed_and_scripts_may_send_a_password(shared):
    assert shared.get("/api/cost", auth=("viewer", PASSWORD)).json[0]["station"] == 3
    assert shared.get("/defects", auth=("viewer", PASSWORD)).status_code == 302
    assert sign_in(shared, "nobody", "").status_code == 400
    assert [sign_in(shared, "viewer", "wrong").status_code for _ in range(5)] == [400, 400, 400, 400, 429]
    # A password that is remembered must not let a guesser go on past the limit.
    assert shared.get("/api/cost", auth=("viewer", PASSWORD)).status_code == 429


def test_a_remembered_password_serves_only_its_own_user_until_it_is_changed(shared, records):
    assert shared.get("/api/cost", auth=("viewer", PASSWORD)).status_code == 200
    assert shared.get("/api/cost", auth=("nobody", PASSWORD)).status_code == 401
    client.submit(records.path, "change_user", user="viewer", password_hash=hash_password("another password"))
    assert shared.get("/api/cost", auth=("viewer", PASSWORD)).status_code == 401


@pytest.mark.parametrize("target", ["//elsewhere.test", "/\\elsewhere.test", "https://elsewhere.test", "/\t/x.test"])
def test_signing_in_never_leads_to_another_site(shared, target):
    assert sign_in(shared, "viewer", next=target).json["url"] == "/"


def test_forms_need_their_token_and_their_own_origin(visitor, records):
    records.event(defect_event())
    address = "/defects/1/acknowledge"
    assert visitor.client.post(address).status_code == 403
    assert visitor.post(address, csrf="guessed é").status_code == 403
    assert visitor.post(address, headers={"Origin": "http://localhost:9999"}).status_code == 403
    assert records.report("defects")[0]["acknowledged"] is None
    assert visitor.post(address, headers={"Origin": "http://localhost"}).status_code == 200


@pytest.mark.parametrize(
    ("options", "name", "status"),
    [
        ({}, "[::1]:8080", 200),
        ({}, "elsewhere.test", 400),
        ({}, "192.0.2.7", 400),
        ({"bind": "0.0.0.0"}, "192.0.2.7:8080", 302),
        ({"bind": "0.0.0.0"}, "elsewhere.test", 400),
        ({"allowed_hosts": ["Mill.test"]}, "mill.test", 302),
    ],
)
def test_only_known_host_names_are_answered(records, options, name, status):
    assert Visitor(records.path, **options).get("/", headers={"Host": name}).status_code == status


def test_forms_and_uploads_have_limits(visitor, monkeypatch):
    assert "64 kB" in visitor.post("/maintenance/work", note="x" * 70_000).json["error"]
    monkeypatch.setattr(guards, "LARGEST_UPLOAD", 200_000)
    answers = [
        visitor.post("/bands/pages", printer="p", page=(io.BytesIO(bytes(n)), "a.png")) for n in (99_000, 201_000)
    ]
    assert [answer.status_code for answer in answers] == [400, 413]


def test_a_large_body_is_taken_only_from_someone_who_has_signed_in(shared, records, tmp_path):
    def answer(cookie, body):
        with closing(HTTPConnection(host.url.removeprefix("http://"), timeout=20)) as connection:
            connection.request("POST", "/logout", body, {"Content-Length": "1000000", "Cookie": cookie})
            return connection.getresponse().read()

    def own_cookie():
        name = shared.client.application.config["SESSION_COOKIE_NAME"]
        return f"{name}={shared.client.get_cookie(name).value}"

    shared.get("/login")
    stranger = own_cookie()
    sign_in(shared, "operator")
    config = tmp_path / "host.toml"
    config.write_text('[dashboard]\nallowed_hosts = ["strikeoff.mill.test"]\n')
    with closing(RunningHost(records.path, "--config", str(config))) as host:
        for cookie in ("", stranger, own_cookie() + "x"):
            assert b"exceeds max_body" in answer(cookie, None)  # answered with none of the body sent
        assert b"exceeds max_body" not in answer(own_cookie(), bytes(1_000_000))
