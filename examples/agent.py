"""A small rule-based travel agent, standing where yours would. It speaks JSON Lines on stdin and stdout."""

import json
import re
import sys


def answer(request: str) -> dict[str, object]:
    cities = re.findall(r"(?:in|to|and) ([A-Z][a-z]+)", request)
    calls = []
    if "weather" in request:
        calls += [{"name": "get_weather", "arguments": {"city": city}} for city in cities]
    if "train" in request:
        calls += [{"name": "find_trains", "arguments": {"to": city}} for city in cities]
    reply = f"Looking up {' and '.join(cities)}." if calls else "I can help with weather and trains."
    return {"reply": reply, "tool_calls": calls}


for line in sys.stdin:
    print(json.dumps(answer(json.loads(line)["input"]["request"])), flush=True)
