#!/usr/bin/env python3
"""Sends one command to the service: control_client.py pause site=shop.example"""

import json
import socket
import sys

request = {"command": sys.argv[1]} | dict(pair.split("=", 1) for pair in sys.argv[2:])
with socket.socket(socket.AF_UNIX) as connection:
    connection.connect("houseguest.sock")
    connection.sendall(json.dumps(request).encode() + b"\n")
    reply = json.loads(connection.makefile().readline())
print(json.dumps(reply["result"]))
sys.exit(0 if reply["ok"] else 1)
