import msgspec
import numpy as np
import pytest

import streamlearn
from streamlearn import files
from streamlearn.answers import Why
from streamlearn.config.files import FileOptions
from streamlearn.config.learning import Ddin, Knowledge
from streamlearn.errors import QuestionError
from streamlearn.explain.children import _viewed
from streamlearn.explain.inquiry import Inquiry
from streamlearn.explain.situation import Learned, Situation
from streamlearn.history import Column
from streamlearn.hmm.process import fit_process
from streamlearn.structure import learn_structure
from streamlearn.structure.ddin.distribution import views
from streamlearn.structure.ddin.distribution.particles import Particles
from streamlearn.structure.ddin.score import Term
from streamlearn.structure.signals import StateSignal, signals_of
from tests.explain.scenes import PUMP, STEPS, TIMES, plant, starts


def test_a_change_is_traced_to_the_start_of_its_chain(study):
    for step in starts(PUMP)[5:15]:
        why = study.why("siren", TIMES[step + 14])
        first = why.causes[0]
        assert [event.process for event in first.path] == ["pump", "valve", "tank", "siren"]
        assert first.path[0].time == TIMES[step]
        assert first.delays_s[:2] == [180, 120]
        assert sum(first.delays_s) == (why.change.time - TIMES[step]).total_seconds()
        assert "pump went from idle (current 0) to running (current 14)" in why.summary
        assert sum(cause.probability for cause in why.causes) == pytest.approx(1, abs=0.01)
        assert msgspec.json.decode(msgspec.json.encode(why), type=Why) == why


def test_a_process_with_no_parent_changes_by_itself(study):
    [cause] = study.why("fan").causes
    assert (cause.process, cause.probability, cause.summary) == ("fan", 1, "It changed by itself.")


def test_a_disturbance_part_way_along_a_chain_is_the_origin():
    first, second = [s for s in starts(1 - PUMP, 1_000) if not PUMP[s : s + 35].any()][:2]
    valve, spill = np.roll(PUMP, 3), np.zeros(STEPS)
    valve[first + 20 : first + 30], spill[second + 20 : second + 30] = 1, 12
    study = streamlearn.study(plant(valve, spill), max_delay=10)
    assert study.why("siren", TIMES[first + 32]).causes[0].process == "valve"
    assert study.why("siren", TIMES[second + 30]).causes[0].process == "tank"


def test_the_paper_s_tables_answer_too():
    settings = streamlearn.Settings(ddin=Ddin(family="tables"))
    study = streamlearn.study(
        plant()[["pump/current", "valve/mode"]], settings=settings, max_delay=4
    )
    assert study.why("valve").causes[0].delays_s == [180]


def test_times_as_people_write_them(study):
    time = TIMES[-121]
    same = (
        "2h",
        time.isoformat(),
        f"{time.timestamp():.0f}",
        time.tz_localize(None),
        f"{time.tz_convert('Asia/Tokyo')}",
    )
    assert all(study.why("pump", at) == study.why("pump", time) for at in same)
    assert study.why("pump", time).change.time <= time < study.why("pump").change.time
    assert study.why("pump", TIMES[0]).causes == []


@pytest.mark.parametrize(
    ("process", "at", "complaint"),
    [
        ("pmup", None, "Did you mean 'pump'"),
        ("pump", "2020-01-01", "before the history"),
        *(("pump", at, "is no time") for at in ("noon", "", "30", "9" * 400, "9999999w", "-2h", 5)),
    ],
)
def test_bad_questions(study, process, at, complaint):
    with pytest.raises(QuestionError, match=complaint):
        study.why(process, at)


def test_processes_with_nothing_to_tell():
    frame = plant()[:200][["pump/current"]].assign(still=1.0, late=np.nan)
    frame.iloc[-5:, -1] = 1, 2, 3, 4, 5
    study = streamlearn.study(frame)
    assert study.why("still").change is None
    assert study.forecast("still").readings["value"].high == [1] * 10
    assert study.recent("late", 6).sensors == {"value": [None, 1, 2, 3, 4, 5]}
    assert study.timeline().alerts == []
    with pytest.raises(QuestionError, match="too few readings"):
        study.forecast("late")


@pytest.mark.parametrize("name", sorted(views._FILTERS))
def test_a_view_over_a_whole_history_is_the_distribution_s_step_by_step(name):
    first = np.arange(200) == 0
    for process, sensor in ("tank", "level"), ("pump", "current"):
        window = (Column(sensor, plant()[f"{process}/{sensor}"].to_numpy()[:200].copy()),)
        signal = signals_of(process, fit_process(window, first))[0]
        view = views.View.of(Term(0, 1, name), signal)
        values = signal.path if isinstance(signal, StateSignal) else signal.filled
        particles = Particles(np.zeros(1, np.intp), 1, {view.source: 1, view.name: 1}, None)
        move, _ = view.observing(None)
        for step, expected in enumerate(_viewed(view, values)):
            particles.put(view.source, values[step : step + 1])
            move(particles)
            assert particles.at(view.name, 0)[0] == pytest.approx(expected, abs=1e-4)
            particles.advance()


@pytest.mark.parametrize(("forbidden", "origin"), [((), "pump"), (("valve",), "valve")])
def test_a_link_that_the_graph_lacks_is_suspected_unless_it_is_ruled_out(forbidden, origin):
    pipeline = streamlearn.Pipeline(live=False)
    for batch in files.frame_batches(
        plant().drop(columns=["tank/level", "siren/on"]), FileOptions()
    ):
        pipeline.add(batch)
    history, blind = pipeline.history(), Knowledge(uninfluenced=("valve",))
    model = learn_structure(history, streamlearn.Settings(knowledge=blind))
    inquiry = Inquiry(
        Situation(Learned(model, history, Knowledge(uninfluenced=forbidden)), history)
    )
    for step in starts(PUMP)[5:10]:
        first = inquiry.why("valve", TIMES[step + 4]).causes[0]
        assert (first.process, first.path[-1].time) == (origin, TIMES[step + 3])
        assert [cause.process for cause in inquiry.why("fan", TIMES[step + 4]).causes] == ["fan"]
