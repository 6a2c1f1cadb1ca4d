"""Puts the page together as one HTML document, the same for the service and for a report.

Each script becomes a data URL in an import map, so the modules need neither a bundler nor a server.
"""

import base64
import html
import secrets
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from string import Template

import msgspec

_PAGE = Path(__file__).with_name("page")
_VENDOR = Path(__file__).with_name("vendor")


def render_page(title: str, recorded: object = None) -> str:
    """With no `recorded` answers, the page asks the server that it came from."""
    return Template((_PAGE / "index.html").read_text("utf-8")).substitute(
        _fixed_parts(),
        title=html.escape(title),
        nonce=secrets.token_urlsafe(),
        connect="'self'" if recorded is None else "'none'",
        recorded=_script_json(recorded),
    )


@cache
def _fixed_parts() -> dict[str, str]:
    modules = {path.stem: path for path in _VENDOR.glob("*.js")}
    modules |= {f"page/{path.stem}": path for path in _PAGE.glob("*.js")}
    imports = {name: _data_url(path, "text/javascript") for name, path in sorted(modules.items())}
    return {
        "import_map": _script_json({"imports": imports}),
        "icon": _data_url(_PAGE / "icon.svg", "image/svg+xml"),
        "styles": _joined(_PAGE.glob("*.css")),
        "licences": _joined(_VENDOR.glob("licences/*.txt")),
    }


def _data_url(path: Path, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(path.read_bytes()).decode()}"


def _joined(paths: Iterable[Path]) -> str:
    return "\n".join(f"/* {path.stem} */\n{path.read_text('utf-8')}" for path in sorted(paths))


def _script_json(value: object) -> str:
    """With no "<", so that no name can end the script that holds it."""
    return msgspec.json.encode(value).decode().replace("<", "\\u003c")
