import json
from base64 import b64encode
from contextlib import closing
from http.client import HTTPConnection

import msgspec
import pytest

from streamlearn.config.network import Address, Http
from streamlearn.errors import ConfigError
from streamlearn.web import Board, serve_http
from streamlearn.web.access import Access
from streamlearn.web.health import Health
from streamlearn.web.routes import create_app

TOKEN = "0123456789abcdef"


def ask(address, path, method="GET", **headers):
    with closing(HTTPConnection(address.host, address.port)) as connection:
        connection.request(method, path, headers=headers)
        response = connection.getresponse()
        return response.status, response.read()


def client(board, host="127.0.0.1", token=None):
    """Speaks to the application as if it were bound to `host`, with no socket."""
    return create_app(board, Access(Address(host, 8765), token)).test_client()


def test_it_shows_the_board_as_it_is_now(board, serve):
    address = serve()
    assert ask(address, "/graph?fresh") == (200, board.graph)
    assert json.loads(ask(address, "/healthz")[1])["healthy"]
    assert b"streamlearn_" in ask(address, "/metrics")[1]
    board.graph, board.questions, board.health = None, None, Health()
    paths = "/", "/healthz", "/graph", "/states", "/nothing", "/schemas/nothing.json"
    assert [ask(address, path)[0] for path in paths] == [200, 503, 503, 503, 404, 404]


@pytest.mark.parametrize("method", ["POST", "PUT", "PATCH", "DELETE"])
def test_it_is_read_only(board, method):
    assert client(board).open("/graph", method=method).status_code == 405


@pytest.mark.parametrize(
    ("path", "asked"),
    [
        ("/why?process=pump", ("why", "pump", None)),
        ("/why?process=tank&at=2h", ("why", "tank", "2h")),
        ("/forecast?process=tank", ("forecast", "tank", None, {})),
        (
            "/forecast?process=tank&ahead=5m&if=pump=on&if=a%3Db%3Doff",
            ("forecast", "tank", "5m", {"pump": "on", "a=b": "off"}),
        ),
        ("/changes?since=1d", ("changes", "1d")),
        ("/response?source=a%2Fb&target=%C3%A9", ("response", "a/b", "é")),
        ("/recent?process=pump", ("recent", "pump", 300)),
        ("/recent?process=pump&steps=40", ("recent", "pump", 40)),
    ],
)
def test_a_question_reaches_the_model_and_its_answer_comes_back(board, plant, path, asked):
    body = client(board).get(path).data
    assert plant.asked == [asked]
    assert body == msgspec.json.encode(getattr(plant, asked[0])(*asked[1:]))


@pytest.mark.parametrize(
    ("path", "reason"),
    [
        ("/why", "needs process="),
        ("/why?process=pomp", "no process 'pomp'"),
        ("/forecast?process=tank&if=pump", "if=PROCESS=STATE"),
        ("/recent?process=tank&steps=0", "no number of steps"),
        ("/recent?process=tank&steps=-1", "no number of steps"),
        ("/recent?process=tank&steps=" + "9" * 5000, "no number of steps"),
    ],
    ids=range(6),
)
def test_a_bad_question_is_told_why(board, path, reason):
    reply = client(board).get(path)
    assert reply.status_code == 400
    assert reason in reply.json["error"]


def test_an_answer_that_is_as_before_is_not_sent_again(board):
    web = client(board)
    known = {"If-None-Match": web.get("/graph").headers["ETag"]}
    assert web.get("/graph", headers=known).status_code == 304
    board.graph = b"{}"
    assert web.get("/graph", headers=known).data == b"{}"


def test_loopback_refuses_foreign_hosts(serve):
    address = serve()
    for host in "localhost", "LOCALHOST:8765", "127.0.0.1:1", "[::1]:8765":
        assert ask(address, "/graph", Host=host)[0] == 200
    for host in "rebound.example", "localhost.example", "127.0.0.1.example", "a@localhost", "[", "":
        assert {ask(address, path, Host=host)[0] for path in ("/", "/graph", "/healthz")} == {403}


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "192.0.2.1", "gateway.example"])
def test_beyond_loopback_needs_a_token(host):
    with pytest.raises(ConfigError, match="STREAMLEARN_HTTP_TOKEN"):
        Access(Address(host, 8765), None)


@pytest.mark.parametrize("token", ["short", "sixteen or more, with spaces"])
def test_a_weak_or_unsendable_token_is_refused_and_not_repeated(serve, token):
    with pytest.raises(ConfigError, match="16 or more") as refused:
        serve(token)
    assert token not in str(refused.value)


def test_with_a_token_only_the_status_of_healthz_is_open(board):
    web = client(board, "0.0.0.0", TOKEN)
    paths = {rule.rule for rule in web.application.url_map.iter_rules()} - {"/healthz"}
    assert {web.get(path).status_code for path in paths} == {401}
    assert (web.get("/healthz").status_code, web.get("/healthz").json) == (200, {})

    def status(authorization):
        headers = {"Authorization": authorization, "Host": "gateway.example"}
        return web.get("/graph", headers=headers).status_code

    basic = b64encode(f"anyone:{TOKEN}".encode()).decode()
    assert status(f"Bearer {TOKEN}") == status(f"Basic {basic}") == 200
    wrong = "Bearer", f"Bearer {TOKEN}0", "Bearer é", "Basic !", "Digest a=b", TOKEN
    assert set(map(status, wrong)) == {401}


def test_a_token_from_base64_is_taken_whole(board):
    token = "q83vEjRWeJCrze8SNFZ4+/=="
    reply = client(board, token=token).get("/graph", headers={"Authorization": f"Bearer {token}"})
    assert reply.status_code == 200


def test_the_default_is_loopback_and_gives_way_but_a_named_port_does_not(serve):
    assert (Http().address.host, Http().any_port) == ("127.0.0.1", True)
    taken = serve()
    with serve_http(Http(taken), Board()) as other:
        assert other.port != taken.port
    refusal = pytest.raises(ConfigError, match=r": Address already in use\. .* --http off")
    with refusal, serve_http(Http.parse(taken), Board()):
        pass


def test_off_serves_nothing():
    with serve_http(Http.parse("off"), Board()) as address:
        assert address is None
