"""y0's answer to each question on standard input: whether the effect is identified, and the CPU seconds."""

import json
import sys
import time

from networkx import NetworkXException
from y0.algorithm.identify import identify_outcomes
from y0.dsl import Variable
from y0.graph import NxMixedGraph

answers, started = [], time.process_time()
for nodes, edges, confounded, *question in json.load(sys.stdin):
    graph = NxMixedGraph.from_str_edges(nodes=nodes, directed=edges, undirected=confounded)
    causes, effects, given = ({*map(Variable, names)} for names in question)
    try:
        answers.append(identify_outcomes(graph, causes, effects, given or None) is not None)
    except (NetworkXException, KeyError):  # It can lose a node that has no edge left.
        answers.append(None)
json.dump([answers, time.process_time() - started], sys.stdout)
