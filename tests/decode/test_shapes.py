"""The short cuts for documents and batches, beside the rules that they stand in for."""

import json
import random
from collections import Counter

from streamlearn.decode import limits, reader
from streamlearn.decode.shapes import Shapes
from tests.decode.fuzzing import SEEDS, damaged
from tests.decode.test_properties import LOADED
from tests.decode.wire import NOW, decoder_with, message

VALUES = [1, True, 1.0, 0, 2.5, NOW, NOW - 5, None, "bad", "offline", "3 W", "a", "x" * 300, {}]


def vary(node, rng):
    """Changes one value, at any depth."""
    for key in rng.sample(list(node if isinstance(node, dict) else range(len(node))), bool(node)):
        if isinstance(node[key], dict | list) and rng.random() < 0.9:
            vary(node[key], rng)
        else:
            node[key] = rng.choice(VALUES)


def families(rng):
    """Runs of messages with one topic and the same keys, whose values vary."""
    for _ in range(1_200):
        seed = rng.choice(
            [
                rng.choice(SEEDS),
                damaged(rng),
                message(rng.choice(["site/pump", "plant/pump"]), '{"amps": 1}'),
            ]
        )
        try:
            fields = dict(json.loads(seed.payload))
        except (ValueError, TypeError):
            yield from [seed, message(seed.topic, json.dumps(rng.choice(VALUES))), seed]
            continue
        fields |= {key: rng.choice(VALUES) for key in rng.sample(LOADED, rng.randint(0, 3))}
        listed = rng.random() < 0.3
        batch = fields | {
            rng.choice(["time", "ts", "t"]): rng.choice([NOW, "2026-03-11T07:00:00Z"])
        }
        changes = (
            {rng.choice(list(batch)): rng.choice(VALUES[: rng.choice([7, 20])])} for _ in "ab"
        )
        yield message(seed.topic, json.dumps([batch, *(batch | change for change in changes)]))
        for _ in range(6):
            vary(fields, rng)
            yield message(seed.topic, json.dumps([fields] if listed else fields))


def test_it_reads_what_the_rules_read(monkeypatch):
    monkeypatch.setattr(limits, "SHAPES_BYTES", 200_000)
    monkeypatch.setattr(reader, "_WORTH_A_SERIES", 2)
    messages, cut_short, read = list(families(random.Random(0))), [], Shapes.read
    quick, plain = decoder_with(), decoder_with()
    monkeypatch.setattr(Shapes, "read", lambda *all: cut_short.append(read(*all)) or cut_short[-1])
    series, read_series = [], reader.read_series
    monkeypatch.setattr(
        reader, "read_series", lambda *all: series.append(read_series(*all)) or series[-1]
    )
    found = [repr(quick.decode(sent)) for sent in messages]
    monkeypatch.setattr(Shapes, "read", lambda *_: None)
    monkeypatch.setattr(reader, "read_series", lambda *_: None)
    for sent, readings in zip(messages, found, strict=True):
        assert readings == repr(plain.decode(sent)), sent
    assert (quick.skipped, quick.state) == (plain.skipped, plain.state)
    assert sum(map(bool, cut_short)) > 2_000
    assert sum(len(reports) > 1 for reports in cut_short) > 100
    assert sum(map(bool, series)) > 20


def test_it_gives_up_only_on_a_topic_that_never_repeats_itself(monkeypatch):
    probed, probe, decoder = Counter(), Shapes._probe, decoder_with()

    def counted(self, *arguments):
        probed[self._skips.message.topic] += 1
        return probe(self, *arguments)

    monkeypatch.setattr(Shapes, "_probe", counted)
    for n in range(3_000):
        for topic, key in ("site/restless", n), ("site/steady", n // 3):
            assert len(decoder.decode(message(topic, {f"s{key}": 1}))) == 1
    assert probed == {"site/restless": 500, "site/steady": 1_000}
