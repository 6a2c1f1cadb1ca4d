import json
import resource
from contextlib import contextmanager

from streamlearn.config.loading import load_settings
from streamlearn.service.graphs import Graphs
from streamlearn.service.job import Job
from streamlearn.store import StateDirectory
from tests.brokers import wait_until
from tests.service.fake_jobs import obey
from tests.window.timelines import pipeline, stream


@contextmanager
def full_disk():
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def test_no_version_is_published_that_a_restart_could_repeat(tmp_path):
    settings, taker = load_settings(overrides={"state_dir": str(tmp_path)}), pipeline()
    taker.add_readings(stream(pump="0101"))
    with StateDirectory(settings) as state, Job(settings, obey) as job:
        graphs, published = Graphs(settings, taker, job, state), []
        graphs.turn(0, readings=4)
        graphs.turn(2, readings=4)
        with full_disk():
            wait_until(lambda: published.extend(graphs.turn(2, readings=4)) or graphs.trouble)
        assert (published, graphs.json) == ([], None)
        [message] = graphs.turn(4, readings=4)
        assert (json.loads(message.payload)["graph"]["version"], graphs.trouble) == (1, "")
        assert Graphs(settings, taker, job, state).retained() == [message]
