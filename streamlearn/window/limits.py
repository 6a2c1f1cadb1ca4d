"""How much the windows take in. Readings past a limit are dropped and counted."""

PROCESSES = 20_000
SENSORS = 100_000
SENSORS_PER_PROCESS = 2_000
LAPSED_SENSORS = 1_000
"""Kept on any site. A large one keeps more: see `expiry`."""
WORDS_PER_SENSOR = 2_000
WORDS = 1_000_000
"""Of all sensors together."""
VALUES = 1_000_000_000
"""In one history: its sensors times its steps."""
