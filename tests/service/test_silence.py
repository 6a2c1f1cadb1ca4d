from streamlearn.service.silence import Silence


def warnings(connects_at, messages, readings):
    silence = Silence(["plant/#"], readings=0)
    said = {now: silence.warning(now, now >= connects_at, messages, readings) for now in range(500)}
    return {now: warning for now, warning in said.items() if warning}


def test_it_warns_once_after_a_connected_minute():
    [(now, warning)] = warnings(100, messages=0, readings=0).items()
    assert now == 160
    assert "nothing arrives on plant/#" in warning


def test_it_tells_unreadable_messages_from_none():
    assert "hold no new reading" in warnings(0, messages=1, readings=0)[60]


def test_one_reading_is_enough():
    assert warnings(0, messages=0, readings=1) == {}
