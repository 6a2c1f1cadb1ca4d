"""Prints each edge of each new graph. Run it as: python subscriber.py HOST PORT"""

import json
import sys

from paho.mqtt import subscribe


def show(client, userdata, message):
    for edge in json.loads(message.payload)["edges"]:
        arrow = "->" if edge["directed"] else "--"
        print(edge["source"], arrow, edge["target"], f"after {edge['delay_s']:g} s", flush=True)


subscribe.callback(show, "streamlearn/graph", qos=1, hostname=sys.argv[1], port=int(sys.argv[2]))
