description: It learnt from a small model-written sample, to show that training works, and knows only that sample's words.
model:
  type: amtn
  encoder: word-vectors # random ones, so nothing is downloaded
  vectors: {size: 64, lowercase: true}
  settings: {num_blocks: 1, num_attention_heads: 4, residual: true}
tasks:
  rqe:
    labels: [not_entailed, entailed]
    settings: {max_length: 64}
    train: "{samples}/rqe.jsonl"
  qa:
    type: answer-ranking
    labels: [incorrect, correct]
    settings: {max_length: 64, first_sentence: true}
    train: "{samples}/qa.jsonl"
objective:
  name: adversarial
  options: {weight: 0.05, learning_rate: 1e-3, loss: confusion}
training:
  epochs: 12
  learning_rate: 2e-3
  save_every: 100
