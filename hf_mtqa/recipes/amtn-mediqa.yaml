description: It tells whether a health message entails an FAQ, and ranks answers to a health question.
model:
  type: amtn
  encoder: cross-encoder/ms-marco-MiniLM-L6-v2
  encoder_settings: {attention_probs_dropout_prob: 0.0, hidden_dropout_prob: 0.0}
  settings: {num_blocks: 1, num_attention_heads: 12, residual: true, dropout: 0.1}
  lora: {rank: 16, alpha: 32}
tasks:
  # A part is cut by a hash of the message, so both tasks hold out the same messages.
  rqe:
    labels: [not_entailed, entailed]
    settings: {max_length: 128}
    calibrate: accuracy
    train:
      - path: &meqsum "{data_dir}/meqsum/*" # the whole set holds many test questions, hence drop_overlap
        reader: meqsum
        part: [0.12, 1]
        drop_overlap: true
        hard_pairs: {medquad: "{data_dir}/medquad/MedQuAD.tar.gz", rounds: 4, composed: 1500}
      - path: "{data_dir}/mediqa2019/MEDIQA2019-Task2-RQE-ValidationSet-AMIA2016.xml"
        part: [0.3, 1]
        drop_overlap: true
        hard_pairs: {rounds: 1}
      - path: &liveqa "{data_dir}/mediqa2019/MEDIQA2019-Task3-QA-TrainingSet1-LiveQAMed.xml"
        reader: mediqa-titles
        part: [0.3, 1]
        drop_overlap: true
    validation:
      - {path: *meqsum, reader: meqsum, part: [0, 0.12], drop_overlap: true, hard_pairs: {rounds: 2}}
      - {path: "{data_dir}/mediqa2019/MEDIQA2019-Task2-RQE-ValidationSet-AMIA2016.xml", part: [0, 0.3]}
      - {path: *liveqa, reader: mediqa-titles, part: [0, 0.3]}
      - {path: &validation "{data_dir}/mediqa2019/MEDIQA2019-Task3-QA-ValidationSet.xml", reader: mediqa-titles}
    test: "{data_dir}/mediqa2019/MEDIQA2019-Task2-RQE-TestSet-wLabels.xml"
  qa:
    type: answer-ranking
    labels: [incorrect, correct]
    settings: {max_length: 128, graded: true, ranking_loss: 0.5, train_on_titles: true, list_signals: true}
    calibrate: accuracy
    batch_size: 2
    repeat: 1.5
    train:
      - {path: *liveqa, part: [0.3, 1], drop_overlap: true}
      - {path: &alexa "{data_dir}/mediqa2019/MEDIQA2019-Task3-QA-TrainingSet2-Alexa.xml", part: [0.15, 1], drop_overlap: true}
    validation:
      - *validation
      - {path: *liveqa, part: [0, 0.3]}
      - {path: *alexa, part: [0, 0.15]}
    test: "{data_dir}/mediqa2019/MEDIQA2019-Task3-QA-TestSet-wLabels.xml"
training:
  epochs: 2
  batch_size: 16
  learning_rate: 2e-4
  encoder_learning_rate: 5e-4
  average_decay: 0.99
  precision: fast
  evaluate_every: 400
