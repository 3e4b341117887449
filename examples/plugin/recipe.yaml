model:
  type: pooled
  encoder: letters
  encoder_settings: {width: 32}
tasks:
  rqe: {type: smoothed-pairs, train: "{samples}/rqe.jsonl"}
  quora: {train: "{samples}/quora.jsonl"}
sampler: {name: blocks, options: {size: 4}}
objective: {name: small-features, options: {weight: 0.001}}
training: {epochs: 6, learning_rate: 1e-2}
