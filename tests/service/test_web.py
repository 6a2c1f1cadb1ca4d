import json
from contextlib import closing
from http.client import HTTPConnection

import pytest

from streamlearn.config.network import Address, Http
from streamlearn.errors import ConfigError
from streamlearn.web import Board, serve_http

ANY = Http(Address("127.0.0.1", 0))


def ask(address, path, method="GET", **headers):
    with closing(HTTPConnection(address.host, address.port)) as connection:
        connection.request(method, path, headers=headers)
        response = connection.getresponse()
        return response.status, response.read()


def test_it_shows_the_board_as_it_is_now():
    board = Board()
    with serve_http(ANY, board) as address:
        assert [ask(address, path)[0] for path in ("/healthz", "/graph", "/")] == [503, 503, 404]
        board.connected, board.graph, board.counts = True, b'{"edges":[]}', {"readings": 7}
        status, body = ask(address, "/healthz")
        assert (status, json.loads(body)) == (200, {"connected": True, "readings": 7})
        assert ask(address, "/graph?fresh") == (200, b'{"edges":[]}')
        assert ask(address, "/graph", "DELETE")[0] == 501
        assert ask(address, "/graph", Host="rebound.example")[0] == 403


def test_the_default_is_loopback_and_gives_way_but_a_named_port_does_not():
    assert (Http().address.host, Http().any_port) == ("127.0.0.1", True)
    with serve_http(ANY, Board()) as taken:
        with serve_http(Http(taken), Board()) as other:
            assert other.port != taken.port
        with pytest.raises(ConfigError, match="--http off"), serve_http(Http.parse(taken), Board()):
            pass


def test_off_serves_nothing():
    with serve_http(Http.parse("off"), Board()) as address:
        assert address is None
