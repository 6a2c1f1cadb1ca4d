"""However a file is damaged, it gives sound readings or an InputError."""

import random

import numpy as np
import pytest

from streamlearn import files
from streamlearn.batch import Batch
from streamlearn.config.files import FileOptions
from streamlearn.errors import InputError
from tests.files.test_layouts import FORMS

SAMPLES = [
    *FORMS.values(),
    "time,device,sensor,value,quality\n0,a,b,1 W,Good\n60,a,c,on,Bad\n60,d,b,2.5 kW,Good\n",
    "Date,Time,a\n25/10/26,2:30 AM,1\n25/10/26,2:10 AM,2\n",
    "time,a\n10:00:00,1\n10:00:01,2\n",
    "#group,,,true\n,table,_time,_field,_value\n,0,2026-03-13T12:00:00Z,a,1\n",
    '{"received":1773403200,"topic":"a/b","payload":"1","retain":false}\n' * 2,
    '2026-03-13T12:00:00+0100 a/b {"c":1}\n1773403200.5 a/c 2\n',
]
SCRAPS = [*b',;\t\n"/ .:-+#{\0\xff09eZ', b"1e999", b"9" * 30, b"0001", b"time", b"value", b"\n\n"]


def damaged(rng):
    content = bytearray(rng.choice(SAMPLES).encode())
    for _ in range(rng.randint(1, 4)):
        start, scrap = rng.randrange(len(content) + 1), rng.choice([*SCRAPS, b"", b""])
        content[start : start + rng.choice([0, 1, 1, 4, 20])] = (
            [scrap] if isinstance(scrap, int) else scrap
        )
    return bytes(content)


@pytest.mark.parametrize("seed", range(4))
def test_damage_never_crashes_the_reader(save, seed):
    rng, outcomes = random.Random(seed), set()
    for _ in range(60):
        path = save(damaged(rng))
        try:
            pieces = list(files.read([path], FileOptions(timezone=rng.choice([None, "CET"]))))
        except InputError:
            outcomes.add("refused")
            continue
        outcomes.add("read")
        for batch in (piece for piece in pieces if isinstance(piece, Batch)):
            assert (np.diff(batch.time) >= 0).all()
            assert np.isfinite(batch.time).all()
            assert not np.isinf(batch.number).any()
    assert outcomes == {"read", "refused"}
