extends: amtn-paper
description: AMTN over MiniLM on the MEDIQA 2019 files alone, sized for a CPU.
model:
  encoder: cross-encoder/ms-marco-MiniLM-L6-v2
  encoder_settings: {attention_probs_dropout_prob: 0.0} # it rules out the CPU's fused attention
  settings: {hidden_size: null, num_blocks: 1, num_attention_heads: 12, residual: true}
  freeze: [encoder.embeddings]
tasks:
  rqe:
    settings: {max_length: 128}
    train:
      # Word overlap solves this set, so more of it teaches only that.
      - {path: "{data_dir}/mediqa2019/MEDIQA2019-Task2-RQE-TrainingSet-AMIA2016.xml", part: [0, 0.03]}
      # The titles of the QA answers are FAQs on the question's own topic, where it does not.
      - {path: "{data_dir}/mediqa2019/*QA-TrainingSet*", reader: mediqa-titles, drop_overlap: true}
  qa:
    settings: {max_length: 128}
    repeat: 1
    calibrate: accuracy
objective:
  options: {weight: 0.05, loss: confusion}
training:
  epochs: 3
  batch_size: 16
  learning_rate: 2e-4
  encoder_learning_rate: 2e-5
  weight_decay: 0.01
  schedule: linear
  warmup: 0.1
  max_grad_norm: 1.0
  group_by_length: true
  precision: fast
  evaluate_every: 80
