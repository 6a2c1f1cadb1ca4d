import re
from pathlib import Path

import pytest

from streamlearn.errors import ConfigError
from streamlearn.simulate import load_plant
from tests.simulate.traces import traces

RIG = """
pump:
  states: {stopped: {lasts: 9m}, running: {lasts: 5m, then: stopped}}
  influences: [{source: tank, below: 1, after: 1m, holds: running}]
  sensors: {amps: {reads: {stopped: 0, running: 14}, noise: 0.2}}
tank:
  level: {typical: 2, inertia: 10m}
  influences: [{source: pump, when: running, adds: 1}]
  sensors: {depth: {every: 2m}}
"""


@pytest.mark.parametrize(
    ("right", "wrong", "path", "advice"),
    [
        ("inertia", "intertia", "tank.level.intertia", '"inertia"?'),
        ("source: pump", "source: pmup", "tank.influences[0].source", '"pump"?'),
        ("when: running", "when: runing", "tank.influences[0].when", '"running"?'),
        ("holds: running", "holds: run", "pump.influences[0].holds", '"running"?'),
        ("then: stopped", "then: {stoped: 1}", "pump.states.running.then", '"stopped"?'),
        ("stopped: 0", "stop: 0", "pump.sensors.amps.reads", '"stopped"?'),
        ("every: 2m", "reports: onchange", "tank.sensors.depth.reports", '"on_change"?'),
        ("stopped: 0, ", "", "pump.sensors.amps.reads", 'the state "stopped" too'),
        ("stopped: 0", "stopped: idle", "pump.sensors.amps", "mixes numbers"),
        ("reads: {stopped: 0, running: 14}, ", "", "pump.sensors.amps", "only a number"),
        ("every: 2m", "reads: {full: 1}", "tank.sensors.depth.reads", "use scale"),
        ("every: 2m", "every: 90s", "tank.sensors.depth.every", "whole number of steps"),
        ("every: 2m", "deadband: 1", "tank.sensors.depth", "on_change"),
        ("every: 2m", "above: 1, counts: {per: 1h}", "tank.sensors.depth", "boolean"),
        ("every: 2m", "limits: [5, 1]", "tank.sensors.depth", "[lowest, highest]"),
        ("every: 2m", "loss: 5", "tank.sensors.depth.loss", "<= 1"),
        ("every: 2m", "scale: .nan", "tank.sensors.depth.scale", "a number"),
        ("after: 1m", "after: 10s", "pump.influences[0].after", "whole number of steps"),
        ("after: 1m", "after: 900w", "pump.influences[0].after", "longer step"),
        ("after: 1m, ", "", "", "takes no time"),
        ("lasts: 9m", "lasts: 9s", "pump.states.stopped.lasts", "less than a step"),
        ("lasts: 9m", "lasts: 9m, daily: {3: -1}", "pump.states.stopped", "0 or more"),
        ("lasts: 5m, ", "", "pump.states.running", "how long it lasts"),
        ("source: pump", "source: tank", "tank.influences[0].source", "itself"),
        ("when: running", "above: 3", "tank.influences[0]", "use when"),
        ("below: 1", "when: low", "pump.influences[0].when", "use above or below"),
        ("below: 1", "below: 1, above: 2", "pump.influences[0]", "two influences"),
        ("holds: running", "adds: 1", "pump.influences[0]", "use holds or starts"),
        ("adds: 1", "holds: full", "tank.influences[0]", "use adds"),
        ("adds: 1", "adds: 1, gain: 2", "tank.influences[0]", "exactly one"),
        ("adds: 1", "gain: 2", "tank.influences[0]", "remove when"),
        ("adds: 1", "adds: 1, chance: 0.5", "tank.influences[0]", "only with holds"),
        ("adds: 1", "adds: 1, from: 2d, until: 1d", "tank.influences[0]", "earlier"),
        ("when: running, ", "", "tank.influences[0]", "need a condition"),
        ("typical: 2", "accumulates: 1h", "tank.level", "remove one"),
        ("  level: {typical: 2, inertia: 10m}\n", "", "tank", "states or a level"),
    ],
)
def test_a_mistake_is_refused_with_its_path_and_a_fix(plant_of, right, wrong, path, advice):
    with pytest.raises(ConfigError) as refusal:
        plant_of(RIG.replace(right, wrong))
    assert f"rig.yaml: processes.{path}".rstrip(".") + ": " in str(refusal.value)
    assert advice in str(refusal.value)


def test_a_plant_must_measure_something(plant_of):
    with pytest.raises(ConfigError, match="nothing is measured"):
        plant_of("tank: {level: {}}")


def test_an_unknown_plant_gets_the_nearest_name():
    with pytest.raises(ConfigError, match='did you mean "traffic"'):
        load_plant("trafic")


def test_a_run_needs_a_step(plant_of):
    with pytest.raises(ConfigError, match="1 or more"):
        plant_of(RIG).run(steps=0)


def test_the_manuals_example_runs(tmp_path):
    manual = (Path(__file__).parents[2] / "docs" / "simulators.md").read_text()
    path = tmp_path / "sump.yaml"
    path.write_text(re.search(r"```yaml\n(.*?)```", manual, re.DOTALL)[1])
    plant = load_plant(str(path))
    assert plant.true_edges() == [("pump", "sump", 60), ("rain", "sump", 600), ("sump", "pump", 60)]
    assert all(series.nunique() > 1 for series in traces(plant).values())
