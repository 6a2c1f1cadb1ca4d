"""What to tell the file reader when a table could be read in two ways."""

from typing import Literal

from streamlearn.config.section import Section


class FileOptions(Section, frozen=True):
    """None leaves it to the file, which is refused if it does not settle the matter."""

    time_column: str | None = None
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    timezone: str | None = None
    """Of the times that name no zone, such as "Europe/Berlin". By default they are UTC."""
    decimal: Literal["point", "comma"] | None = None
    encoding: str = "utf-8"
    sheet: str | None = None
