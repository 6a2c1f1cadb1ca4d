"""Prints each edge of each new graph. Run it as: python subscriber.py [HOST [PORT]]"""

import json
import os
import sys

from paho.mqtt import subscribe


def show(client, userdata, message):
    for edge in json.loads(message.payload)["edges"]:
        arrow = "->" if edge["directed"] else "--"
        print(edge["source"], arrow, edge["target"], f"after {edge['delay_s']:g} s", flush=True)


host, port = sys.argv[1:] + ["localhost", "1883"][len(sys.argv) - 1 :]
login = {key: os.environ.get(f"STREAMLEARN_{key.upper()}") for key in ("username", "password")}
auth = login if login["username"] else None
subscribe.callback(show, "streamlearn/graph", qos=1, hostname=host, port=int(port), auth=auth)
