description: DCN trained jointly on SQuAD and Quora, with the settings of Wang and Huang (2017).
model:
  type: dcn
  encoder: word-vectors
  vectors: {path: "{data_dir}/vectors/glove.840B.300d.zip", unknown_words: spelling}
  freeze: [encoder]
  settings: {hidden_size: 200, pool_size: 16, num_rounds: 4, num_sentinels: 2, dropout_mode: full}
tasks:
  squad:
    type: extractive-qa
    settings: {max_length: 603, max_answer_length: 20} # 600 words and the special tokens
    train: "{data_dir}/squad/train-v1.1.json.gz"
    holdout: 0.05
    test: "{data_dir}/squad/dev-v1.1.json"
  quora:
    labels: [different, duplicate]
    settings: {symmetric: true}
    match_batches: squad
    train: "{data_dir}/quora/train.tsv.gz"
    validation: "{data_dir}/quora/dev.tsv"
    test: "{data_dir}/quora/test.tsv"
sampler: alternating
training: # plain Adam at a constant rate
  epochs: 10
  batch_size: 32
  learning_rate: 1e-3
  weight_decay: 0
  schedule: constant
  warmup: 0
  max_grad_norm: 5
  optimizer_per_task: true
