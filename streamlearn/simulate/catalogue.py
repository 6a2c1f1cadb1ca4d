"""Finds a plant by its name or its path, and reads it."""

from pathlib import Path

from streamlearn.config.converting import suggest
from streamlearn.config.loading import load_yaml
from streamlearn.errors import ConfigError
from streamlearn.simulate.checks import faults
from streamlearn.simulate.description import Description
from streamlearn.simulate.plant import Plant

_IN_WHEEL = Path(__file__).with_name("plants")
_IN_CHECKOUT = Path(__file__).parents[2] / "simulators"
_SHIPPED = _IN_WHEEL if _IN_WHEEL.is_dir() else _IN_CHECKOUT


def plant_names() -> list[str]:
    return sorted(path.stem for path in _SHIPPED.glob("*.yaml"))


def load_plant(name_or_path: str) -> Plant:
    """A shipped plant, or the one that a YAML file describes."""
    path = _find(name_or_path)
    description = load_yaml(path, Description)
    if fault := next(faults(description), None):
        raise ConfigError(f"{path}: {fault}")
    return Plant(path.stem, description)


def _find(name_or_path: str) -> Path:
    names = plant_names()
    if name_or_path in names:
        return _SHIPPED / f"{name_or_path}.yaml"
    path = Path(name_or_path)
    if not path.exists():
        raise ConfigError(
            f'there is no plant or file "{name_or_path}"; {suggest(name_or_path, names)}'
        )
    return path
