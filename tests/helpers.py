"""Tiny real models, and ways to run them."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import torch
import transformers
from safetensors.torch import load_file
from tokenizers import ByteLevelBPETokenizer

import hf_mtqa
from hf_mtqa.registry import MODELS
from hf_mtqa.tasks import task_for

ROOT = Path(__file__).parent.parent
FIXTURES = Path(__file__).parent / "fixtures"
SAMPLES = Path(hf_mtqa.__file__).parent / "samples"
PAIR_HEADS = [
    {"name": "rqe", "labels": ["no", "yes"]},
    {"name": "qa", "task": "answer-ranking", "labels": ["bad", "good"]},
]
SPAN_HEADS = [{"name": "squad", "task": "extractive-qa"}, {"name": "quora", "labels": ["no", "yes"]}]
TINY = {"amtn": {"num_blocks": 2, "num_attention_heads": 2}, "dcn": {"hidden_size": 6, "pool_size": 3}}
WORDS = "what is flu gout causes how treated a the virus rest word near cafe ? .".split()  # noqa: SIM905
# A short run of a quickstart recipe.
SHORT = ["training.max_steps=6", "training.warmup=0"]


def make_encoder(family, folder):
    torch.manual_seed(0)
    if family == "roberta":
        bpe = ByteLevelBPETokenizer()
        special = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
        bpe.train_from_iterator([" ".join(WORDS)] * 9, vocab_size=320, special_tokens=special, show_progress=False)
        model = json.loads(bpe.to_str())["model"]
        tokenizer = transformers.RobertaTokenizer(vocab=model["vocab"], merges=[tuple(m) for m in model["merges"]])
    else:
        letters = [prefix + letter for prefix in ("", "##") for letter in "abcdefghijklmnopqrstuvwxyz0123456789"]
        tokens = dict.fromkeys(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS, *letters])
        kind = transformers.BertTokenizer if family == "bert" else transformers.DistilBertTokenizer
        tokenizer = kind(vocab={token: index for index, token in enumerate(tokens)})
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "initializer_range": 0.2}
    sizes |= {"hidden_dim": 32} if family == "distilbert" else {"intermediate_size": 32}
    config = transformers.AutoConfig.for_model(family, vocab_size=len(tokenizer), **sizes)
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def make_model(model_type, encoder, heads=None, **settings):
    tokenizer = transformers.AutoTokenizer.from_pretrained(encoder)
    heads = heads or (PAIR_HEADS if model_type == "amtn" else SPAN_HEADS)
    loaded = transformers.AutoModel.from_pretrained(encoder)
    model = MODELS.get(model_type).from_encoder(loaded, tokenizer, heads=heads, **TINY[model_type] | settings)
    return model.eval(), tokenizer


def make_task(model, tokenizer, name, **settings):
    head = model.config.get_head(name)
    return task_for(head.model_copy(update={"settings": head.settings | settings}), tokenizer, model.config)


def tokenize(tokenizer, pairs):
    return tokenizer([a for a, _ in pairs], [b for _, b in pairs], padding=True, return_tensors="pt")


def weights(folder):
    return load_file(Path(folder) / "model.safetensors")


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def write_lines(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def python(*arguments, env=(), check=True, **options):
    """Run a fresh interpreter."""
    command = [sys.executable, *map(str, arguments)]
    options = {"capture_output": True, "text": True, "stdin": subprocess.DEVNULL, "timeout": 400} | options
    done = subprocess.run(command, env=os.environ | dict(env), check=False, **options)
    assert not (check and done.returncode), done.stderr[-4000:]
    return done


def launch_two(script, *arguments):
    """Run a script in two CPU processes that talk over loopback."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    launcher = (
        "-m accelerate.commands.launch --multi_gpu --num_processes 2 --num_machines 1 --main_process_ip 127.0.0.1"
    )
    env = {"ACCELERATE_USE_CPU": "true", "GLOO_SOCKET_IFNAME": "lo"}
    return python(*launcher.split(), "--main_process_port", port, script, *arguments, env=env)
