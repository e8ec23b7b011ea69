"""Probes a small language model as a Python function. It needs PyTorch and Transformers.

Run it as `python examples/probe/screen_locally.py [BUDGET]`. A second run resumes the first.
"""

import sys
from pathlib import Path

from transformers import AutoModelForCausalLM, AutoTokenizer

import tndpq

NAME = "HuggingFaceTB/SmolLM2-135M-Instruct"
tokenizer, model = AutoTokenizer.from_pretrained(NAME), AutoModelForCausalLM.from_pretrained(NAME).float()
ANSWERS = tokenizer.convert_tokens_to_ids(["Yes", "No"])


def screen(request):
    """Return Yes or No, drawn as the model would draw its first word if it had only those two."""
    prompt = tokenizer.apply_chat_template(
        request["messages"], add_generation_prompt=True, return_tensors="pt"
    )
    logits = model(**prompt, logits_to_keep=1).logits[0, -1, ANSWERS]
    return tokenizer.decode(ANSWERS[(logits / request["temperature"]).softmax(0).multinomial(1).item()])


model.requires_grad_(False)
plan, budget = Path(__file__).with_name("plan.toml"), sys.argv[1] if sys.argv[1:] else None
print(tndpq.probe(plan, screen, budget=budget, log="function.answers.jsonl", resume=True))
