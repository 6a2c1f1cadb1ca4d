import pickle
from datetime import timedelta
from pathlib import Path

import pytest

from streamlearn.config.durations import Span, spoken
from streamlearn.config.loading import given_settings, load_settings
from streamlearn.config.network import Address, Broker, Http
from streamlearn.config.settings import Settings
from streamlearn.errors import ConfigError


@pytest.fixture
def load(tmp_path):
    def load(text, **sources):
        path = tmp_path / "config.yaml"
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return load_settings(path, **sources)

    return load


def test_the_shipped_config_holds_the_defaults():
    assert load_settings(Path(__file__).parents[2] / "config.yaml") == Settings()


def test_a_flag_beats_the_environment_which_beats_the_file(load):
    settings = load(
        "step: 1s\nprefix: file\nhistory: 14d",
        environ={"STREAMLEARN_STEP": "2s", "STREAMLEARN_PREFIX": "env", "STREAMLEARN_PORT": "x"},
        overrides={"step": "3m", "prefix": None},
    )
    assert (settings.step, settings.prefix, settings.history) == (180, "env", Span("14d"))


def test_auto_undoes_a_weaker_source(load):
    assert load("step: 1s\nmax_delay: auto", overrides={"step": "auto"}) == Settings()


def test_reads_what_people_write(load):
    settings = load(
        "\ufeffhttp: off\r\nsubscribe: plant/#\r\ninputs:\r\n"
        "knowledge: {uninfluenced: [no, 101]}\r\ncbl: {threshold: 3e-3}"
    )
    assert settings.http == Http(None)
    assert settings.subscribe == ("plant/#",)
    assert settings.knowledge.uninfluenced == ("no", "101")
    assert settings.cbl.threshold == 0.003
    assert pickle.loads(pickle.dumps(settings)) == settings


def test_names_that_yaml_1_1_takes_for_numbers_stay_as_written(load):
    settings = load("username: 0123\ninputs: {rename: {0x00158d01: 1:30, 2026-01-02: 1:30.5}}")
    assert settings.username == "0123"
    assert settings.inputs.rename == {"0x00158d01": "1:30", "2026-01-02": "1:30.5"}


def test_settings_made_in_python_are_read_as_a_file_is(load):
    made = Settings(step="1m", max_delay=timedelta(minutes=2), inputs={"exclude": "fan"})
    assert given_settings(made, None) == load("step: 1m\nmax_delay: 120s\ninputs: {exclude: fan}")
    with pytest.raises(ConfigError, match="step: 'soon'"):
        given_settings(Settings(step="soon"), None)


def test_long_times_are_spoken_without_an_exponent():
    assert [spoken(s) for s in (1.5, 170, 1_099 * 86_400)] == ["1.5 s", "2.83 min", "1100 d"]


def test_the_environment_lists_filters_with_commas():
    assert load_settings(environ={"STREAMLEARN_SUBSCRIBE": "a/#, b/+"}).subscribe == ("a/#", "b/+")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("brokr: x", 'brokr: unknown key; did you mean "broker"?'),
        ("ddin: {max_parent: 2}", 'ddin.max_parent: unknown key; did you mean "max_parents"?'),
        ("ddin: {score: bik}", "ddin.score: 'bik' is not a choice; did you mean \"bic\"?"),
        ("ddin: {restarts: -1}", "ddin.restarts: expected a whole number >= 0"),
        ("ddin: 3", "ddin: expected keys with values"),
        ("inputs: {sensors: {a/b: {timeout: soon}}}", "inputs.sensors.a/b.timeout: 'soon' is no"),
        ("knowledge: {required: [{source: a}]}", "knowledge.required[0].target: this key is"),
        ("knowledge: {required: [{source: a, target: a}]}", "knowledge: the required edge a -> a"),
        ("step: 0", "step: 0 is no length of time"),
        ("step: 1s\nstep: 2s", 'line 2: "step" is given twice'),
        ("ddin:\n\tscore: bic", "line 2: YAML allows no tabs"),
        ("step:\N{NO-BREAK SPACE}1s\nprefix: a", "a plain space after each colon"),
        ("subscribe: #", "subscribe: give a topic filter, in quotes"),
        ("subscribe:\n  - #", "subscribe[0]: None is no topic filter"),
        ("subscribe: [a/#/b]", "subscribe[0]: 'a/#/b' is no topic filter"),
        ("subscribe: [$share/g/a]", "would split a sensor's readings"),
        ("prefix: a/+", "prefix: 'a/+' is no topic prefix"),
        ("http: everywhere", "http: 'everywhere' is no address"),
        ("- step", "expected settings"),
        (b"prefix: caf\xe9", "Save it as UTF-8"),
    ],
)
def test_refusals_give_the_path_and_the_fix(load, text, message):
    with pytest.raises(ConfigError, match=r"config\.yaml") as refusal:
        load(text)
    assert message in str(refusal.value)


def test_a_bad_variable_is_named():
    with pytest.raises(ConfigError, match="STREAMLEARN_STEP"):
        load_settings(environ={"STREAMLEARN_STEP": "fast"})


@pytest.mark.parametrize(
    ("url", "broker"),
    [
        ("gateway", Broker(Address("gateway", 1883))),
        ("mqtts://[::1]/", Broker(Address("::1", 8883), tls=True)),
        ("mqtt://me:a%2Fb@gateway:1", Broker(Address("gateway", 1), False, "me", "a/b")),
    ],
)
def test_broker_urls(url, broker):
    assert Broker.parse(url) == broker


def test_credentials_are_never_shown():
    environ = {"STREAMLEARN_PASSWORD": "hunter2"}
    settings = load_settings(overrides={"broker": "mqtt://operator@gateway"}, environ=environ)
    assert (settings.broker.username, settings.broker.password) == ("operator", "hunter2")
    shown = f"{settings!r} {settings.broker}"
    assert "hunter2" not in shown
    assert "operator" not in shown


@pytest.mark.parametrize(
    "url", ["http://me:hunter2@a", "mqtt://me:hunter2/x@a", "mqtt://me:hunter2", '"me:hunter2@a']
)
def test_a_refused_url_is_not_quoted(load, url):
    with pytest.raises(ConfigError) as refusal:
        load(f"broker: {url}")
    assert "hunter2" not in str(refusal.value)
