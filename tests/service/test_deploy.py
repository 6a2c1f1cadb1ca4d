"""The files in deploy/, with the programs that read them."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from streamlearn.config.settings import Settings
from streamlearn.decode import Decoder
from streamlearn.mqtt.client import Client
from streamlearn.mqtt.session import Session
from tests.brokers import Mosquitto, wait_until
from tests.mqtt.test_client import poll_until
from tests.service.rig import Device, plant

DEPLOY = Path(__file__).parents[2] / "deploy"


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")
def test_systemd_finds_no_fault_in_the_unit(tmp_path):
    unit = tmp_path / "streamlearn.service"
    text = (DEPLOY / unit.name).read_text().replace("\n#Load", "\nLoad").replace("\n#Env", "\nEnv")
    unit.write_text(text.replace("/opt/streamlearn/bin/streamlearn", sys.executable))
    checked = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True)
    assert checked.returncode == 0
    assert unit.name not in checked.stderr


@pytest.fixture
def gateways(stopped_mosquitto, tmp_path):
    """Two brokers that are bridged to this test's, without TLS."""
    started = []
    for name in "line1", "line2":
        (tmp_path / name).mkdir()
        gateway = Mosquitto(tmp_path / name)
        bridge = (DEPLOY / "mosquitto/bridge.conf").read_text().replace("line1", name)
        bridge = bridge.replace("site-broker.example:8883", f"127.0.0.1:{stopped_mosquitto.port}")
        started.append((gateway, gateway.keep_everything() + bridge.replace("bridge_cafile", "#")))
    yield started
    for gateway, _ in started:
        gateway.stop()


def test_bridged_gateways_keep_their_names_and_outlast_the_site_broker(stopped_mosquitto, gateways):
    site, readings, decoder = stopped_mosquitto, set(), Decoder(Settings())
    site.start(site.keep_everything())
    for gateway, settings in gateways:
        gateway.start(settings)
    wait_until(lambda: site.log.count("New bridge connected") == 2)

    def all_have_come():
        readings.update(*map(decoder.decode, client.inbox.take().messages))
        client.inbox.done()
        return len(readings) == 2 * 2 * 1_500

    with Client(site.broker, Session(("#",), persistent=True)) as client:
        client.poll(0)
        site.stop()
        for gateway, _ in gateways:
            with Device(gateway.port) as device:
                device.publish(plant(1_500, pairs=1))
        site.start(site.keep_everything())
        poll_until(client, all_have_come)
    names = {f"{line}/{kind}0" for line in ("line1", "line2") for kind in ("pump", "valve")}
    assert {reading.process for reading in readings} == names
