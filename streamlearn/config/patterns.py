"""Patterns over names: `*` is any run of characters, `?` is any one, and the rest is literal."""

import fnmatch
import re
from functools import lru_cache


@lru_cache(maxsize=1024)
def any_of(patterns: tuple[str, ...], *, ignore_case: bool = False) -> re.Pattern[str]:
    """An expression whose `match` accepts the names that fit one of the patterns."""
    # Brackets stay literal because names hold them: "Flow [l/min]".
    choices = (fnmatch.translate(pattern.replace("[", "[[]")) for pattern in patterns)
    return re.compile("|".join(choices) or "(?!)", re.IGNORECASE if ignore_case else 0)
