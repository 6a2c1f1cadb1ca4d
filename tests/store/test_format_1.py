"""A state directory of format 1, which every later version must open. It is never written again.

It is as a killed service leaves it: two checkpoints, and a journal that goes beyond them.
"""

import shutil
from pathlib import Path

from streamlearn.config.loading import load_settings
from streamlearn.service.graphs import Graphs
from streamlearn.service.keeper import Keeper
from streamlearn.service.learner import Learner
from streamlearn.store import Journal, StateDirectory
from tests.pipeline.test_resume import busy_plant
from tests.window.timelines import assert_same, pipeline


def test_it_opens_and_holds_what_was_sent(tmp_path):
    shutil.copytree(Path(__file__).with_name("format-1"), tmp_path, dirs_exist_ok=True)
    settings = load_settings(overrides={"state_dir": str(tmp_path)})
    with StateDirectory(settings) as state:
        keeper, learner = Keeper(tmp_path), Learner(settings)
        keeper.resume(learner.pipeline, forget=False)
        assert b"streamlearn" in state.read("identity")
        assert Graphs(settings, learner.pipeline, None, state).published.about.version > 0
    assert keeper.position > 0
    assert {"s1", "s2"} == {state.label for state in learner.pipeline.states()["pump"]}
    with Journal(tmp_path) as journal:
        entries, _ = journal.read(keeper.position, enough_bytes=2**30)
    assert entries
    learner.take(entries, None)
    sent = pipeline()
    sent.add_messages([m for messages in busy_plant(200) for m in messages])
    assert_same(learner.pipeline.history(), sent.history())
