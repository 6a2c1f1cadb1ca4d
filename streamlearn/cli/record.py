"""`streamlearn record`: a broker's traffic to a file."""

from pathlib import Path
from typing import Annotated

from typer import Option

from streamlearn.cli import options, terminal
from streamlearn.cli.stopping import stop_request


def record(
    out: Annotated[Path, Option(metavar="FILE", help="The recording to make: traffic.jsonl.")],
    broker: options.BrokerUrl = None,
    subscribe: options.Subscribe = None,
    seconds: options.Duration = None,
    config: options.Config = None,
) -> None:
    """Save a broker's messages, byte for byte, until Ctrl-C."""
    settings = options.read_settings(config, broker=broker, subscribe=subscribe)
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
