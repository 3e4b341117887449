extends: dcn-paper
description: A small DCN over 50-wide GloVe, trained jointly on SQuAD and Quora, sized for a CPU.
model:
  vectors: {path: "{data_dir}/vectors/glove.6B.50d.top100k.txt.gz", lowercase: true}
  settings:
    hidden_size: 64
    pool_size: 4
    num_rounds: 2
    dropout: 0.1
    dropout_mode: partial
    attention_pooling: true
    match_feature: true
tasks:
  squad:
    settings: {max_length: 400, max_answer_length: 15}
training:
  epochs: 3
  learning_rate: 3e-3
  schedule: linear
  warmup: 0.02
  precision: fast
