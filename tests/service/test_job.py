import os

import pytest

from streamlearn.config.settings import Settings
from streamlearn.service.job import Job
from tests.brokers import wait_until
from tests.service.fake_jobs import obey


@pytest.fixture
def job():
    with Job(Settings(), obey) as job:
        yield job


def finish(job, order):
    """The id of the process that did the job, or None if it failed."""
    job.start(order, 0)
    graph = wait_until(lambda: job.collect(0) or not job.running)
    return None if graph is True else graph.about.readings


def test_jobs_share_one_process_that_outlives_a_failure(job, caplog):
    process = finish(job, "work")
    assert process not in (None, os.getpid())
    assert finish(job, "fail") is None
    assert "ZeroDivisionError: a bug" in caplog.text
    assert finish(job, "work") == process


def test_a_dead_process_is_replaced(job, caplog):
    process = finish(job, "work")
    assert finish(job, "die") is None
    assert "killed by signal 9" in caplog.text
    assert finish(job, "work") not in (None, process)


def test_a_hung_process_is_replaced(job, tmp_path, caplog):
    process = finish(job, "work")
    job.start(tmp_path / "never", 0)
    assert (job.collect(59), job.running) == (None, True)
    wait_until(lambda: job.collect(61) or not job.running)
    assert "no answer in 61 s" in caplog.text
    assert finish(job, "work") not in (None, process)


def test_failures_in_a_row_are_trouble_until_a_job_ends_well(job):
    troubled = []
    for order in "fail", "fail", "fail", "work":
        finish(job, order)
        troubled.append(bool(job.trouble))
    assert troubled == [False, False, True, False]


def test_a_slow_job_is_not_started_twice(job, tmp_path, caplog):
    job.start(tmp_path / "go", 0)
    job.start("fail", 0)
    assert job.collect(0) is None
    (tmp_path / "go").touch()
    assert wait_until(lambda: job.collect(0))
    assert not job.running
    assert not caplog.text


def test_leaving_ends_a_job_that_would_never_end(tmp_path):
    with Job(Settings(), obey) as job:
        process = finish(job, "work")
        job.start(tmp_path / "never", 0)
    with pytest.raises(ProcessLookupError):
        os.kill(process, 0)
