"""Records what transformers writes greedily in 32-bit floats, with each token's logprob.

    pip install torch transformers
    python record.py ibm-granite/granite-4.0-350m > granite.jsonl
    python record.py HuggingFaceTB/SmolLM3-3B > smollm3.jsonl
"""

import json
import sys
from pathlib import Path
from typing import Any

import torch
import transformers

MAX_TOKENS = 24

# SmolLM3's own system prompt has today's date, which this flag leaves out.
SYSTEM = "You answer briefly. /system_override"
LEASE = (Path(__file__).parents[3] / "examples/data/lease.txt").read_text()
PROMPTS = [
    "Which city is the capital of Portugal?",
    "Übersetze ins Englische: Die Rechnung über 1.433,40 € ist am 5. März fällig.",
    f"{LEASE}\nWho is the tenant, and what is the monthly rent?",
]


def record(model: Any, tokenizer: Any, prompt: str) -> dict[str, object]:
    messages = [{"role": "system", "content": SYSTEM}, {"role": "user", "content": prompt}]
    inputs = tokenizer.apply_chat_template(
        messages, add_generation_prompt=True, enable_thinking=False, return_tensors="pt", return_dict=True
    )
    output = model.generate(
        **inputs, do_sample=False, max_new_tokens=MAX_TOKENS, use_cache=True, output_logits=True, return_dict_in_generate=True
    )
    prompt_len = inputs["input_ids"].shape[1]
    tokens = [
        [tokenizer.decode([token]), round(logits[0].log_softmax(0)[token].item(), 4)]
        for token, logits in zip(output.sequences[0, prompt_len:].tolist(), output.logits)
        if token != tokenizer.eos_token_id
    ]
    return {"system": SYSTEM, "prompt": prompt, "input_tokens": prompt_len, "tokens": tokens}


def main() -> None:
    model = transformers.AutoModelForCausalLM.from_pretrained(sys.argv[1], dtype=torch.float32)
    tokenizer = transformers.AutoTokenizer.from_pretrained(sys.argv[1])
    for prompt in PROMPTS:
        print(json.dumps(record(model, tokenizer, prompt), ensure_ascii=False))


if __name__ == "__main__":
    main()
