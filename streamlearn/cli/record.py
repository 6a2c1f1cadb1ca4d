"""`streamlearn record`: a broker's traffic to a file."""

from pathlib import Path
from typing import Annotated

from typer import Option

from streamlearn.cli import options, terminal
from streamlearn.cli.stopping import stop_request
from streamlearn.config.settings import Settings


@options.with_settings("broker", "subscribe", *options.LOGIN)
def record(
    out: Annotated[Path, Option(metavar="FILE", help="The recording to make: traffic.jsonl.")],
    settings: Settings,
    seconds: options.Duration = None,
) -> None:
    """Save a broker's messages, byte for byte, until Ctrl-C."""
    from streamlearn.files import RecordingWriter
    from streamlearn.mqtt.listening import listen

    stopping = stop_request(seconds)
    saved = 0
    with RecordingWriter(out) as recording, terminal.err.status("Recording") as status:
        for messages in listen(settings.broker, settings.subscribe, stopping):
            for message in messages:
                recording.write(message)
            recording.flush()
            saved += len(messages)
            status.update(f"Recorded {saved:,} messages. Ctrl-C stops.")
    terminal.err.print(f"Saved {saved:,} messages to {terminal.plain(str(out))}.")
