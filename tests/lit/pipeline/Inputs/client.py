"""Talks to the server in dialogue.c, and sends each request only after the last response: client.py PROGRAM"""
import subprocess
import sys
import threading

with subprocess.Popen(sys.argv[1:], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as server:
    assert server.stdin and server.stdout
    watchdog = threading.Timer(10, server.kill)
    watchdog.daemon = True
    watchdog.start()
    for request in [b"%d\n" % number for number in range(1, 50)] + [b"0\na"] + [b"b", b"c", b"d"] * 13:
        server.stdin.write(request)
        response = server.stdout.readline()
        if not response:
            sys.exit("the server did not respond")
        sys.stdout.buffer.write(response)
sys.exit(server.returncode)
