version: 1
description: It answers a question with a span of a passage, and tells whether two questions ask the same.
seed: 0
data_dir: data
model:
  type: dcn
  encoder: sentence-transformers/all-MiniLM-L6-v2
  init:
  settings:
    hidden_size: 80
    pool_size: 4
    num_rounds: 2
    num_sentinels: 2
    dropout_mode: full
    num_fusion_layers: 2
    dropout: 0.1
    attention_pooling: true
    match_feature: true
    compare_embeddings: true
  encoder_settings: {}
  vectors:
    path:
    size: 100
    lowercase: false
    unknown_words: spelling
    keep_first: 100000
  freeze:
  - encoder
  lora:
tasks:
  squad:
    type: extractive-qa
    labels:
    settings:
      max_length: 384
      max_answer_length: 24
    train:
    - path: '{data_dir}/squad/train-v1.1.json.gz'
    validation: []
    test:
    - path: '{data_dir}/squad/dev-v1.1.json'
    holdout: 0.03
    batch_size:
    match_batches:
    repeat: 1.0
    weight: 1.0
    selection_weight: 1.0
    calibrate:
    teacher:
  quora:
    type: pair-classification
    labels:
    - different
    - duplicate
    settings:
      symmetric: true
    train:
    - path: '{data_dir}/quora/train.tsv.gz'
    validation:
    - path: '{data_dir}/quora/dev.tsv'
    test:
    - path: '{data_dir}/quora/test.tsv'
    holdout:
    batch_size:
    match_batches: squad
    repeat: 0.5
    weight: 1.0
    selection_weight: 1.0
    calibrate: f1
    teacher:
sampler:
  name: alternating
  options: {}
objective:
  name: supervised
  options: {}
training:
  epochs: 3
  max_steps:
  batch_size: 32
  accumulation: 1
  group_by_length: true
  learning_rate: 0.002
  encoder_learning_rate:
  weight_decay: 0.0
  schedule: linear
  warmup: 0.02
  max_grad_norm: 5.0
  optimizer_per_task: true
  average_decay: 0.998
  precision: fast
  compile: false
  cache_gb: 6.0
  evaluate_every:
  patience:
  keep_best: true
  save_every: 500
  keep_checkpoints: 2
  log_every: 50
  check_overlap: true
  score_test: true
  trackers: []
