"""Whether new settings would throw away some of what a snapshot of the windows holds."""

from streamlearn.config.durations import spoken
from streamlearn.config.settings import Settings
from streamlearn.snapshots import Snapshot
from streamlearn.window.catalogue import Catalogue

_NAMES_SHOWN = 3


def step_fits(saved: Snapshot, settings: Settings) -> bool:
    """Until the grid is final all the readings are at hand, so any step does."""
    return bool(saved["opening"]) or settings.step in (None, saved["store"]["grid"][0])


def misfits(saved: Snapshot, settings: Settings) -> list[str]:
    """A clause for each loss."""
    found = []
    if store := saved["store"]:
        step_s = store["grid"][0]
        if not step_fits(saved, settings):
            found.append(f"its step is {spoken(step_s)}, not {spoken(settings.step or 0)}")
        _, _, _, occupied, *_ = store["pages"]
        steps, keep = min(int(occupied.sum()), store["keep"]), settings.history.steps(step_s)
        if keep < steps:
            found.append(f"it holds {steps:,} steps, and history is now {keep:,}")
    catalogue = Catalogue(settings.inputs)
    catalogue.resume(saved["catalogue"])
    if lost := [
        repr(f"{process}/{sensor}")
        for number, (process, sensor, _) in saved["catalogue"]["sensors"].items()
        if number not in catalogue.sensors
    ]:
        more = f" and {len(lost) - _NAMES_SHOWN:,} more" if len(lost) > _NAMES_SHOWN else ""
        found.append(f"inputs now leaves out or merges {', '.join(lost[:_NAMES_SHOWN])}{more}")
    return found
