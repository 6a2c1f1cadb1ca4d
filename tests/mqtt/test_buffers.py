import random
import socket

import pytest

from streamlearn.mqtt.buffers import Buffers


@pytest.fixture
def ends():
    with (
        socket.create_server(("127.0.0.1", 0)) as server,
        socket.create_connection(server.getsockname()) as near,
        server.accept()[0] as far,
    ):
        buffers = Buffers()
        buffers.attach(near)
        yield buffers, near, far


def test_what_has_been_read_ahead_is_pending_and_the_end_is_still_seen(ends):
    buffers, near, far = ends
    far.sendall(b"abc")
    far.close()
    assert (near.recv(1), buffers.pending) == (b"a", True)
    assert (near.recv(9), buffers.pending) == (b"bc", False)
    assert near.recv(1) == b""


def test_more_than_the_socket_takes_at_once_arrives_whole(ends):
    buffers, near, far = ends
    sent, received = random.Random(0).randbytes(2**20), bytearray()
    near.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 2**16)
    near.setblocking(False)
    assert near.send(sent) == len(sent)
    buffers.flush()
    assert buffers.unsent
    while len(received) < len(sent):
        received += far.recv(2**20)
        buffers.flush()
    assert received == sent
