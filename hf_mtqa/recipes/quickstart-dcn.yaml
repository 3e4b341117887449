description: It learnt from a small model-written sample, to show that training works, and knows only that sample's words.
model:
  type: dcn
  encoder: word-vectors # random ones, so nothing is downloaded
  vectors: {size: 32, lowercase: true}
  settings: {hidden_size: 32, pool_size: 4, num_rounds: 3, dropout: 0.05}
tasks:
  squad:
    type: extractive-qa
    train: "{samples}/squad.jsonl"
  quora:
    labels: [different, duplicate]
    settings: {symmetric: true}
    match_batches: squad
    train: "{samples}/quora.jsonl"
sampler: alternating
training:
  epochs: 12
  learning_rate: 8e-3
  optimizer_per_task: true
  save_every: 100
