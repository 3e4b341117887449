version: 1
description: It tells whether a health message entails an FAQ, and ranks answers to a health question.
seed: 0
data_dir: data
model:
  type: amtn
  encoder: cross-encoder/ms-marco-MiniLM-L6-v2
  init:
  settings:
    num_blocks: 1
    num_attention_heads: 12
    residual: true
    dropout: 0.1
  encoder_settings:
    attention_probs_dropout_prob: 0.0
    hidden_dropout_prob: 0.0
  vectors:
    path:
    size: 100
    lowercase: false
    unknown_words: split
    keep_first: 100000
  freeze: []
  lora:
    rank: 16
    alpha: 32.0
    dropout: 0.0
    targets:
tasks:
  rqe:
    type: pair-classification
    labels:
    - not_entailed
    - entailed
    settings:
      max_length: 128
    train:
    - path: '{data_dir}/meqsum/*'
      reader: meqsum
      part:
      - 0.12
      - 1.0
      drop_overlap: true
      hard_pairs:
        medquad: '{data_dir}/medquad/MedQuAD.tar.gz'
        rounds: 4
        composed: 1500
    - path: '{data_dir}/mediqa2019/MEDIQA2019-Task2-RQE-ValidationSet-AMIA2016.xml'
      part:
      - 0.3
      - 1.0
      drop_overlap: true
      hard_pairs:
        rounds: 1
    - path: '{data_dir}/mediqa2019/MEDIQA2019-Task3-QA-TrainingSet1-LiveQAMed.xml'
      reader: mediqa-titles
      part:
      - 0.3
      - 1.0
      drop_overlap: true
    validation:
    - path: '{data_dir}/meqsum/*'
      reader: meqsum
      part:
      - 0.0
      - 0.12
      drop_overlap: true
      hard_pairs: {}
    - path: '{data_dir}/mediqa2019/MEDIQA2019-Task2-RQE-ValidationSet-AMIA2016.xml'
      part:
      - 0.0
      - 0.3
    - path: '{data_dir}/mediqa2019/MEDIQA2019-Task3-QA-TrainingSet1-LiveQAMed.xml'
      reader: mediqa-titles
      part:
      - 0.0
      - 0.3
    - path: '{data_dir}/mediqa2019/MEDIQA2019-Task3-QA-ValidationSet.xml'
      reader: mediqa-titles
    test:
    - path: '{data_dir}/mediqa2019/MEDIQA2019-Task2-RQE-TestSet-wLabels.xml'
    holdout:
    batch_size:
    match_batches:
    repeat: 1.0
    weight: 1.0
    selection_weight: 1.0
    calibrate: accuracy
    teacher:
  qa:
    type: answer-ranking
    labels:
    - incorrect
    - correct
    settings:
      max_length: 128
      graded: true
      ranking_loss: 0.5
      train_on_titles: true
      list_signals: true
    train:
    - path: '{data_dir}/mediqa2019/MEDIQA2019-Task3-QA-TrainingSet1-LiveQAMed.xml'
      part:
      - 0.3
      - 1.0
      drop_overlap: true
    - path: '{data_dir}/mediqa2019/MEDIQA2019-Task3-QA-TrainingSet2-Alexa.xml'
      part:
      - 0.15
      - 1.0
      drop_overlap: true
    validation:
    - path: '{data_dir}/mediqa2019/MEDIQA2019-Task3-QA-ValidationSet.xml'
    - path: '{data_dir}/mediqa2019/MEDIQA2019-Task3-QA-TrainingSet1-LiveQAMed.xml'
      part:
      - 0.0
      - 0.3
    - path: '{data_dir}/mediqa2019/MEDIQA2019-Task3-QA-TrainingSet2-Alexa.xml'
      part:
      - 0.0
      - 0.15
    test:
    - path: '{data_dir}/mediqa2019/MEDIQA2019-Task3-QA-TestSet-wLabels.xml'
    holdout:
    batch_size: 2
    match_batches:
    repeat: 1.5
    weight: 1.0
    selection_weight: 1.0
    calibrate: accuracy
    teacher:
sampler:
  name: proportional
  options: {}
objective:
  name: supervised
  options: {}
training:
  epochs: 2
  max_steps:
  batch_size: 16
  accumulation: 1
  group_by_length: true
  learning_rate: 0.0002
  encoder_learning_rate: 0.0005
  weight_decay: 0.01
  schedule: linear
  warmup: 0.06
  max_grad_norm: 1.0
  optimizer_per_task: false
  average_decay: 0.99
  precision: fast
  compile: false
  cache_gb: 2.0
  evaluate_every: 400
  patience:
  keep_best: true
  save_every: 500
  keep_checkpoints: 2
  log_every: 50
  check_overlap: true
  score_test: true
  trackers: []
