model: {init: amtn-mediqa, freeze: [encoder.embeddings]}
tasks:
  match:
    train: {path: labels.csv, part: [0.4, 1], columns: {text: Message, text_pair: FAQ}}
  reply:
    type: answer-ranking
    train: {path: labels.csv, part: [0.4, 1], columns: {text: Message, text_pair: Reply}}
training: {epochs: 2, batch_size: 8, learning_rate: 3e-5}
