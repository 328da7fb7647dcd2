"""Embed lines of text with all-MiniLM-L6-v2, a small model that runs on any processor.

python -m datasets.embed < texts.txt > vectors.npy

It needs the extra `bench`, and downloads the model (90 MB) from Hugging Face on its first run.
"""

import sys

import numpy as np
from huggingface_hub import hf_hub_download
from onnxruntime import InferenceSession
from tokenizers import Tokenizer

MODEL = "Xenova/all-MiniLM-L6-v2"


def embed(texts: list[str]) -> np.ndarray:
    """For each text, the mean of its tokens' vectors."""
    model = InferenceSession(hf_hub_download(MODEL, "onnx/model.onnx"))
    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
    tokenizer.no_padding()
    tokens = [each.ids for each in tokenizer.encode_batch(texts)]
    lengths, vectors = np.array(list(map(len, tokens))), np.empty((len(texts), 384), np.float32)
    for length in np.unique(lengths):  # Texts of one length need no padding.
        (alike,) = np.nonzero(lengths == length)
        for batch in np.array_split(alike, len(alike) // 64 + 1):
            ids = np.array([tokens[at] for at in batch], np.int64)
            masks = {"attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
            vectors[batch] = model.run(None, {"input_ids": ids, **masks})[0].mean(axis=1)
    return vectors


if __name__ == "__main__":
    np.save(sys.stdout.buffer, embed([line.strip() for line in sys.stdin]))
