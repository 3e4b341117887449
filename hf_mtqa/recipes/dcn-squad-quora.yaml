extends: dcn-paper
description: It answers a question with a span of a passage, and tells whether two questions ask the same.
model:
  encoder: sentence-transformers/all-MiniLM-L6-v2
  vectors: {path: null}
  settings:
    hidden_size: 80
    pool_size: 4
    num_rounds: 2
    num_fusion_layers: 2
    dropout: 0.1
    attention_pooling: true
    match_feature: true
    compare_embeddings: true
tasks:
  squad:
    settings: {max_length: 384, max_answer_length: 24}
    holdout: 0.03
  quora:
    repeat: 0.5
    calibrate: f1
training:
  epochs: 3
  learning_rate: 2e-3
  schedule: linear
  warmup: 0.02
  average_decay: 0.998
  precision: fast
  cache_gb: 6
