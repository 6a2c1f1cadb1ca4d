import pytest

from streamlearn.config.loading import load_settings
from streamlearn.config.network import Broker
from streamlearn.errors import ConfigError


def test_secrets_come_from_files_and_are_never_shown(tmp_path):
    (tmp_path / "password").write_text(" hunter 2\r\n")
    (tmp_path / "token").write_text("hunter3\n")
    environ = {
        "STREAMLEARN_USERNAME": "me",
        "STREAMLEARN_PASSWORD_FILE": str(tmp_path / "password"),
        "STREAMLEARN_HTTP_TOKEN_FILE": str(tmp_path / "token"),
    }
    settings = load_settings(environ=environ)
    assert (settings.broker.password, settings.http.token) == (" hunter 2", "hunter3")
    assert "hunter" not in repr(settings)


def test_a_password_in_place_of_its_file_is_not_shown():
    with pytest.raises(ConfigError, match="Cannot read the password file") as refusal:
        load_settings(overrides={"username": "me", "password_file": "hunter2"})
    assert "hunter" not in str(refusal.value)


@pytest.mark.parametrize(
    ("url", "shown"),
    [("ws://hub", "ws://hub:80/mqtt"), ("wss://me:hunter2@hub/a/b", "wss://hub:443/a/b")],
)
def test_websocket_urls(url, shown):
    assert str(Broker.parse(url)) == shown


def test_a_slash_in_a_password_does_not_turn_it_into_a_path():
    with pytest.raises(ValueError, match="percent-encode"):
        Broker.parse("ws://me:12/hunter@hub")
