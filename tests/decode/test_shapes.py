"""The short cut for flat documents, beside the rules that it stands in for."""

import json
import random

from streamlearn.decode import limits
from streamlearn.decode.shapes import Shapes
from tests.decode.fuzzing import SEEDS, damaged
from tests.decode.test_properties import LOADED
from tests.decode.wire import NOW, decoder_with, message

VALUES = [1, True, 1.0, 0, 2.5, NOW, NOW - 5, None, "bad", "offline", "3 W", "a", "x" * 300, {}]


def families(rng):
    """Runs of messages with one topic and the same keys, whose values vary."""
    for _ in range(1_200):
        seed = rng.choice([rng.choice(SEEDS), damaged(rng), message("site/pump", "{}")])
        try:
            fields = dict(json.loads(seed.payload))
        except (ValueError, TypeError):
            yield from [seed, message(seed.topic, json.dumps(rng.choice(VALUES))), seed]
            continue
        fields |= {key: rng.choice(VALUES) for key in rng.sample(LOADED, rng.randint(0, 3))}
        listed = rng.random() < 0.3
        for _ in range(6):
            for key in rng.sample(list(fields), min(len(fields), 1)):
                fields[key] = rng.choice(VALUES)
            yield message(seed.topic, json.dumps([fields] if listed else fields))


def test_it_reads_what_the_rules_read(monkeypatch):
    monkeypatch.setattr(limits, "SHAPES_BYTES", 200_000)
    messages, cut_short, read = list(families(random.Random(0))), [], Shapes.read
    quick, plain = decoder_with(), decoder_with()
    monkeypatch.setattr(Shapes, "read", lambda *all: cut_short.append(read(*all)) or cut_short[-1])
    found = [repr(quick.decode(sent)) for sent in messages]
    monkeypatch.setattr(Shapes, "read", lambda *_: None)
    for sent, readings in zip(messages, found, strict=True):
        assert readings == repr(plain.decode(sent)), sent
    assert (quick.skipped, quick.state) == (plain.skipped, plain.state)
    assert sum(map(bool, cut_short)) > 1_000
