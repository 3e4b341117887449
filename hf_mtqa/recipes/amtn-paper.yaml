description: AMTN with the settings of Zhou et al. (2019), table 2.
model:
  type: amtn
  encoder: dmis-lab/biobert-base-cased-v1.1
  settings: {hidden_size: 768, num_blocks: 3, num_attention_heads: 16}
tasks:
  rqe:
    labels: [not_entailed, entailed]
    settings: {max_length: 256}
    train: "{data_dir}/mediqa2019/MEDIQA2019-Task2-RQE-TrainingSet-AMIA2016.xml"
    validation: "{data_dir}/mediqa2019/MEDIQA2019-Task2-RQE-ValidationSet-AMIA2016.xml"
    test: "{data_dir}/mediqa2019/MEDIQA2019-Task2-RQE-TestSet-wLabels.xml"
  qa:
    type: answer-ranking
    labels: [incorrect, correct]
    settings: {max_length: 256, first_sentence: true}
    repeat: 3
    train:
      - "{data_dir}/mediqa2019/MEDIQA2019-Task3-QA-TrainingSet1-LiveQAMed.xml"
      - "{data_dir}/mediqa2019/MEDIQA2019-Task3-QA-TrainingSet2-Alexa.xml"
    validation: "{data_dir}/mediqa2019/MEDIQA2019-Task3-QA-ValidationSet.xml"
    test: "{data_dir}/mediqa2019/MEDIQA2019-Task3-QA-TestSet-wLabels.xml"
objective:
  name: adversarial
  options: {weight: 1.0, learning_rate: 1e-4, loss: minimax}
training: # plain Adam at a constant rate
  epochs: 30
  batch_size: 8
  learning_rate: 1e-5
  weight_decay: 0
  schedule: constant
  warmup: 0
  max_grad_norm: null
  group_by_length: false
