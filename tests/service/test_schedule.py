import numpy as np
import pytest

from streamlearn.service.schedule import Schedule


def job_times(readings_at, seconds, settled=lambda jobs: True, every_s=60, cpu_s=0):
    """When instant jobs would start, for a stream that has brought `readings_at(now)` so far."""
    schedule, jobs = Schedule(every_s), []
    for now in (tick / 10 for tick in range(10 * seconds)):
        schedule.observe(now, revision=readings_at(now), readings=readings_at(now))
        if schedule.due(now, settled(jobs)):
            schedule.started(now)
            schedule.finished(cpu_s)
            jobs.append(now)
    return jobs


def test_nothing_runs_without_readings():
    assert job_times(lambda now: 0, 200) == []


def test_a_burst_gets_a_graph_at_once_and_again_when_it_ends_and_no_more():
    jobs = job_times(lambda now: int(1_000 * min(now, 20)), 300)
    assert jobs[0] < 2
    assert 21 < jobs[-2] < 22 < jobs[-1] < 23  # The last searches from nothing.
    assert len(jobs) < 9


def test_a_bursts_late_tail_is_not_kept_waiting():
    jobs = job_times(lambda now: 10_000 + (now >= 5), 50)
    assert 6 < jobs[-2] < 7


def test_an_unsettled_publisher_gets_its_jobs_soon_after_a_burst():
    jobs = job_times(lambda now: 10_000, 300, settled=lambda jobs: len(jobs) >= 3)
    assert len(jobs) == 3
    assert jobs[-1] < 5


def test_a_steady_stream_with_pauses_keeps_to_the_period():
    jobs = job_times(lambda now: 100_000 + 10 * int(now / 5), 900)
    assert len([now for now in jobs if now >= 300]) == 10


@pytest.mark.parametrize(
    ("every_s", "cpu_s", "period_s"), [(None, 1, 60), (None, 5, 200), (None, 99, 600), (60, 5, 60)]
)
def test_costly_jobs_come_less_often_unless_a_period_is_given(every_s, cpu_s, period_s):
    jobs = job_times(lambda now: 10**6 + int(now), 1_500, every_s=every_s, cpu_s=cpu_s)
    assert np.diff(jobs)[-1] == pytest.approx(period_s, abs=0.2)


def test_the_last_readings_wait_a_minute_at_most():
    jobs = job_times(lambda now: 10**6 + int(min(now, 200) / 5), 900, every_s=None, cpu_s=99)
    assert jobs[-2] == pytest.approx(260, abs=0.2)


def test_a_failed_job_is_tried_again_a_period_later():
    schedule = Schedule(every_s=60)
    schedule.observe(0, revision=1, readings=10)
    for _ in range(5):
        schedule.started(0)
        schedule.failed()
    assert not schedule.due(59, settled=True)
    assert schedule.due(60, settled=True)
