"""An agent that speaks the Agent Client Protocol. The last line of a prompt says what it does.

Its arguments are a file for all that it receives, and then any of: load, resume, failing-load, logged-out:FILE.
"""
import json, os, subprocess, sys, time

log, habits = open(sys.argv[1], "a", buffering=1), sys.argv[2:]


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def receive():
    line = sys.stdin.readline() or sys.exit()
    log.write(line)
    return json.loads(line)


def update(name, **fields):
    send(method="session/update", params={"sessionId": session, "update": {"sessionUpdate": name, **fields}})


def say(text):
    update("agent_message_chunk", content={"type": "text", "text": text})


def run(commands):
    say("I will run these.")
    options = [{"optionId": kind, "name": kind, "kind": kind} for kind in ("allow_always", "allow_once", "reject_always", "reject_once")]
    for command in commands:
        update("tool_call", toolCallId=command, title="A command", kind="execute", rawInput={"command": command})
    for command in commands:
        send(id=command, method="session/request_permission", params={"sessionId": session, "toolCall": {"toolCallId": command}, "options": options})
    answers = {answer["id"]: answer["result"]["outcome"]["optionId"] for answer in [receive() for _ in commands]}
    say(" ".join(answers[command] for command in commands))


def prompt(text):
    verb, _, rest = text.splitlines()[-1].partition(" ")
    if verb == "run":
        run(rest.split(", "))
    elif verb == "wait":
        receive()
        return "cancelled"
    elif verb == "hang":
        child = subprocess.Popen(["sleep", "600"], start_new_session=True)
        log.write(f"child {child.pid}\n")
        child.wait()
    elif verb == "hold":
        while not os.path.exists(rest):
            time.sleep(0.02)
        say("Released.")
    elif verb == "crash":
        sys.exit("out of memory")
    else:
        say(text)
    return "end_turn"


while True:
    message = receive()
    method, params, result = message["method"], message["params"], {}
    if method == "initialize":
        result = {"protocolVersion": 1, "agentCapabilities": {"loadSession": "load" in habits or "failing-load" in habits}}
        if "resume" in habits:
            result["agentCapabilities"]["sessionCapabilities"] = {"resume": {}}
    elif method == "session/new" and any(os.path.exists(h.removeprefix("logged-out:")) for h in habits):
        send(id=message["id"], error={"code": -32000, "message": "Authentication required"})
        continue
    elif method == "session/new":
        result = {"sessionId": (session := f"session-{os.getpid()}")}
    elif method == "session/load" and "load" not in habits:
        send(id=message["id"], error={"code": -32002, "message": "No such session"})
        continue
    elif method == "session/resume":
        session = params["sessionId"]
    elif method == "session/load":
        session = params["sessionId"]
        for _ in range(3000):
            say("old ")
    elif method == "session/prompt":
        result = {"stopReason": prompt(params["prompt"][0]["text"])}
    if "id" in message:
        send(id=message["id"], result=result)
