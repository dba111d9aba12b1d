"""Writes Granite 4.0 350M as a GGUF file, so that the live tests can serve a model that calls tools.

Usage: granite_gguf.py FOLDER OUTPUT. The folder has the files of the model's repository.
"""

import json
import sys
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401 (it teaches numpy the weights' bfloat16)
import numpy as np
from safetensors.numpy import load_file


def write_config(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["shared_intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_attention_scale(config["attention_multiplier"])
    writer.add_embedding_scale(config["embedding_multiplier"])
    writer.add_residual_scale(config["residual_multiplier"])
    writer.add_logit_scale(config["logits_scaling"])


def write_tokenizer(writer: gguf.GGUFWriter, folder: Path, config: dict[str, Any]) -> None:
    tokenizer = json.loads((folder / "tokenizer.json").read_text())
    tokens = [""] * config["vocab_size"]
    kinds = [gguf.TokenType.NORMAL] * len(tokens)
    for text, number in tokenizer["model"]["vocab"].items():
        tokens[number] = text
    for added in tokenizer["added_tokens"]:
        tokens[added["id"]] = added["content"]
        kinds[added["id"]] = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
    merges = tokenizer["model"]["merges"]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("dbrx")
    writer.add_token_list(tokens)
    writer.add_token_types(kinds)
    writer.add_token_merges([pair if isinstance(pair, str) else " ".join(pair) for pair in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template((folder / "chat_template.jinja").read_text())


def interleaved(weights: np.ndarray, heads: int) -> np.ndarray:
    """llama.cpp rotates neighbouring rows of a head, where transformers rotates its two halves."""
    return weights.reshape(heads, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)


def write_weights(writer: gguf.GGUFWriter, folder: Path, config: dict[str, Any]) -> None:
    stored = load_file(folder / "model.safetensors")

    def read(name: str) -> np.ndarray:
        return stored[f"model.{name}.weight"].astype(np.float32)

    def add(name: str, weights: np.ndarray) -> None:
        kind = gguf.GGMLQuantizationType.Q8_0 if weights.ndim == 2 else gguf.GGMLQuantizationType.F32
        writer.add_tensor(f"{name}.weight", gguf.quantize(weights, kind), raw_dtype=kind)

    add("token_embd", read("embed_tokens"))
    add("output_norm", read("norm"))
    for number in range(config["num_hidden_layers"]):
        layer, block = f"layers.{number}", f"blk.{number}"
        gate, up = np.split(read(f"{layer}.shared_mlp.input_linear"), 2)
        add(f"{block}.attn_norm", read(f"{layer}.input_layernorm"))
        add(f"{block}.attn_q", interleaved(read(f"{layer}.self_attn.q_proj"), config["num_attention_heads"]))
        add(f"{block}.attn_k", interleaved(read(f"{layer}.self_attn.k_proj"), config["num_key_value_heads"]))
        add(f"{block}.attn_v", read(f"{layer}.self_attn.v_proj"))
        add(f"{block}.attn_output", read(f"{layer}.self_attn.o_proj"))
        add(f"{block}.ffn_norm", read(f"{layer}.post_attention_layernorm"))
        add(f"{block}.ffn_gate", gate)
        add(f"{block}.ffn_up", up)
        add(f"{block}.ffn_down", read(f"{layer}.shared_mlp.output_linear"))


def main(folder: Path, output: Path) -> None:
    config = json.loads((folder / "config.json").read_text())
    writer = gguf.GGUFWriter(output, "granite")
    write_config(writer, config)
    write_tokenizer(writer, folder, config)
    write_weights(writer, folder, config)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
