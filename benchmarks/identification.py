"""`graph identify` beside y0, and its formulas and `auto` against enumerated models, on random graphs.

Some questions have several causes or effects, or a given variable. A structural model is enumerated for
each effect that has no adjustment set, and for some that have.
"""

import json
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from tests.graph_tools.test_effects import random_question, try_question
from tndpq.graph_tools.effects import identify_effect
from tndpq.graph_tools.formulas import Notation


def beside_y0(python, size, graphs=250):
    questions = [random_question(seed, size) for seed in range(graphs)]
    started = time.process_time()
    ours = [identify_effect(*question, notation=Notation()).identified for question in questions]
    seconds = time.process_time() - started
    asked = [[list(g.nodes), list(g.edges), list(g.confounded), *question] for g, *question in questions]
    peer = [python, Path(__file__).with_name("identification_peer.py")]
    done = subprocess.run(peer, input=json.dumps(asked), stdout=subprocess.PIPE, text=True, check=True)
    theirs, peer_seconds = json.loads(done.stdout)
    agreed = sum(one == other for one, other in zip(ours, theirs, strict=True))
    answered = graphs - theirs.count(None)
    print(f"{size} nodes: agreed on {agreed} of the {answered} that y0 answered;", end=" ")
    print(f"{sum(ours)} of {graphs} identified;", end=" ")
    print(f"{seconds:.2f} CPU s beside y0's {peer_seconds:.2f}")


def against_enumeration(size, graphs, listed):
    with tempfile.TemporaryDirectory() as folder:
        seen = Counter(try_question(seed, size, Path(folder), listed) for seed in range(graphs))
    print(f"{size} nodes, from {'lines' if listed else 'a table'}: every number true; {dict(seen)}")


if __name__ == "__main__":
    for size in (5, 8, 16):
        beside_y0(sys.argv[1], size)
    for size, graphs, listed in ((6, 200, False), (8, 200, False), (6, 100, True), (8, 60, True)):
        against_enumeration(size, graphs, listed)
