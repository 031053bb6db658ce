"""A mutator for optimize.yaml: it reads a request on stdin, and prints new params."""

import json
import sys
from collections import Counter

request = json.load(sys.stdin)
blocked = set(request["params"]["blocked"].split())

missed, wrongly_blocked = Counter(), set()
for example in request["examples"]:
    words = sorted({word for word in example["input"]["text"].lower().split() if len(word) > 4})
    if example["input"]["spam"]:
        missed.update(words)
    else:
        wrongly_blocked.update(blocked.intersection(words))

added = [word for word, _ in missed.most_common() if word not in wrongly_blocked][:2]
changes = [f"block {word}" for word in added] + [f"allow {word}" for word in sorted(wrongly_blocked)]
json.dump({
    "params": {"blocked": " ".join(sorted(blocked.union(added) - wrongly_blocked))},
    "hypothesis": ", ".join(changes),
}, sys.stdout)
