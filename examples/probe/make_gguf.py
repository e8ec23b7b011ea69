"""Writes screener.gguf, the same small model in the format that llama.cpp's server reads.

It needs PyTorch, Transformers and gguf. Then serve it with:

    llama-server --model screener.gguf --host 127.0.0.1 --port 8080 --grammar 'root ::= "Yes" | "No"'
"""

import gguf
from huggingface_hub import snapshot_download
from transformers import AutoModelForCausalLM, AutoTokenizer

NAME = "HuggingFaceTB/SmolLM2-135M-Instruct"
folder = snapshot_download(NAME, allow_patterns=["*.json", "merges.txt", "model.safetensors"])
tokenizer, model = AutoTokenizer.from_pretrained(folder), AutoModelForCausalLM.from_pretrained(folder).float()
config, writer = model.config, gguf.GGUFWriter("screener.gguf", "llama")

writer.add_context_length(config.max_position_embeddings)
writer.add_embedding_length(config.hidden_size)
writer.add_feed_forward_length(config.intermediate_size)
writer.add_block_count(config.num_hidden_layers)
writer.add_head_count(config.num_attention_heads)
writer.add_head_count_kv(config.num_key_value_heads)
writer.add_layer_norm_rms_eps(config.rms_norm_eps)
writer.add_rope_freq_base(config.rope_parameters["rope_theta"])

special = tokenizer.added_tokens_decoder
writer.add_tokenizer_model("gpt2")
writer.add_tokenizer_pre("smollm")
writer.add_token_list(tokenizer.convert_ids_to_tokens(range(config.vocab_size)))
writer.add_token_types(
    [gguf.TokenType.CONTROL if at in special else gguf.TokenType.NORMAL for at in range(config.vocab_size)]
)
gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer)

names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config.num_hidden_layers)
for name, parameter in model.named_parameters():
    weights = parameter.detach().numpy()
    if "q_proj" in name or "k_proj" in name:  # llama.cpp interleaves the two halves of each head.
        halves = weights.reshape(-1, 2, config.head_dim // 2, config.hidden_size)
        weights = halves.swapaxes(1, 2).reshape(weights.shape)
    weights = weights.astype("float16" if weights.ndim == 2 else "float32")
    writer.add_tensor(names.get_name(name, try_suffixes=[".weight"]), weights)

writer.write_header_to_file()
writer.write_kv_data_to_file()
writer.write_tensors_to_file()
writer.close()
