"""`streamlearn learn`: files in, a graph out."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from streamlearn.cli import options, terminal
from streamlearn.cli.report import graph_report
from streamlearn.config.files import FileOptions
from streamlearn.config.settings import Settings


@options.with_file_flags
@options.with_settings("step", "max_delay", "scheduler")
def learn(
    paths: Annotated[list[Path], Argument(metavar="FILE", help="Tables or recordings.")],
    settings: Settings,
    reading: FileOptions,
    static: Annotated[
        bool, Option("--static", help="Rows are independent samples, with no time column.")
    ] = False,
    json: Annotated[bool, Option("--json", help="Print the graph as JSON, and no table.")] = False,
    out: Annotated[
        Path | None,
        Option(metavar="FILE", help="Save it as .html, .json, .graphml, .dot, .svg or .png."),
    ] = None,
) -> None:
    """Learn the graph from files."""
    with terminal.progress_bar() as progress:
        from streamlearn import api, files

        if out:
            files.check_graph_path(out)
        if out and files.is_report(out) and not static:
            study = api.study(paths, settings=settings, options=reading, progress=progress)
            graph = study.graph()
        else:
            study = None
            graph = api.learn(
                paths, settings=settings, static=static, options=reading, progress=progress
            )
    if out:
        files.write_graph(graph, out, study)
    if json:
        sys.stdout.buffer.write(graph.to_json() + b"\n")
    else:
        terminal.out.print(graph_report(graph))
