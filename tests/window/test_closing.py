"""When steps are handed on to the live models. See timelines.py for the drawings."""

import numpy as np

from streamlearn.batch import Batch
from streamlearn.config.durations import Seconds
from streamlearn.config.settings import Settings
from streamlearn.window import Windows
from streamlearn.window.closing import Closing, Reach
from streamlearn.window.entries import DEVICE
from tests.window.timelines import STEP, draw, stream

WARM_UP = 40


class Watcher:
    """Draws what is handed on after a warm-up in which "pump" and "tank" report at every step."""

    def __init__(self):
        self.windows = Windows(Settings(step=Seconds(STEP)))
        self.closing = None
        self.add(-WARM_UP, pump="12" * 20, tank="1122" * 10, door="0..1...0.1" + "." * 30)
        self.close(Reach.OPEN)

    def add(self, first, **lines):
        readings = stream(first, **lines)
        timed_by, arrival = np.full(len(readings), DEVICE, np.uint8), np.full(len(readings), np.nan)
        self.windows.add(Batch.of(readings), timed_by, arrival)

    def close(self, reach=Reach.CLOSED):
        store = self.windows.store
        self.closing = self.closing or Closing(self.windows.catalogue, store.grid)
        handed = {}
        for process, (column,), follows, _ in self.closing.close(store, reach):
            handed[process] = handed.get(process, "") + "|" * (not follows)
            handed[process] += draw(column, column.values)
        return handed


def test_a_step_closes_when_the_stream_has_passed_it_and_is_handed_on_once():
    watcher = Watcher()
    watcher.add(0, pump="1234", tank="5.78", door=".0..")
    assert watcher.close() == {"pump": "123", "tank": "5-7", "door": "100"}
    assert watcher.close() == {}
    assert watcher.close(Reach.OPEN) == {"pump": "4", "tank": "8", "door": "0"}


def test_a_flush_does_not_move_the_streams_time():
    watcher = Watcher()
    watcher.add(0, pump="12", tank="56")
    watcher.close(Reach.OPEN)
    watcher.add(2, pump="3", tank="7")
    assert watcher.close() == {}
    watcher.add(3, pump="4", tank="8")
    assert watcher.close() == {"pump": "3", "tank": "7", "door": "1"}


def test_an_idle_flush_waits_for_a_process_whose_turn_has_not_come():
    watcher = Watcher()
    watcher.add(0, pump="12", tank="5.")
    assert watcher.close(Reach.COMPLETE) == {"pump": "12", "tank": "5", "door": "11"}
    watcher.add(1, tank="6")
    assert watcher.close(Reach.COMPLETE) == {"tank": "6"}


def test_a_process_that_uploads_late_still_has_all_its_steps_handed_on():
    watcher = Watcher()
    watcher.add(0, pump="12345678")
    assert "tank" not in watcher.close()
    watcher.add(0, tank="87654321")
    watcher.add(8, pump="9", tank="0")
    assert watcher.close()["tank"] == "87654321"


def test_a_change_that_comes_too_late_for_its_step_is_held_from_the_next():
    watcher = Watcher()
    watcher.add(0, pump="1212", tank="1122")
    assert watcher.close()["door"] == "111"
    watcher.add(1, door="0")
    watcher.add(4, pump="1", tank="1")
    assert watcher.close()["door"] == "0"


def test_a_clock_that_jumps_ahead_closes_nobody_elses_steps():
    watcher = Watcher()
    watcher.add(0, pump="12", tank="56", door="01")
    watcher.close()
    watcher.add(5_000, door="0")
    assert watcher.close() == {}
    watcher.add(2, pump="3", tank="7")
    assert watcher.close() == {"pump": "2", "tank": "6", "door": "1"}


def test_an_outage_is_a_gap_and_not_a_run_of_steps():
    watcher = Watcher()
    watcher.add(0, pump="12", tank="56")
    watcher.add(900_000, pump="345", tank="789", door=".0.")
    assert watcher.close() == {"pump": "12|34", "tank": "56|78", "door": "11|-0"}


def test_the_whole_stream_may_go_back_to_an_earlier_time():
    watcher = Watcher()
    watcher.add(-9_000, pump="12", tank="12", door="01")
    watcher.close()
    watcher.add(-8_998, pump="3456789012", tank="7890123456")
    assert watcher.close()["pump"] == "|2345678901"
