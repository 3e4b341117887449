# Sections of the card that scripts/build_zoo.py cannot derive. Each is a Jinja template over results.json.
comparison: |
  | | This model (95% interval) | Wang and Huang (2017) | The original DCN |
  |---|---|---|---|
  | SQuAD 1.1 dev, F1 | {{ figure(test.squad, "f1", 1) }} | 67.0 | 75.6 |
  | SQuAD 1.1 dev, exact match | {{ figure(test.squad, "exact_match", 1) }} | 56.9 | 65.4 |
  | Quora test, F1 | {{ figure(test.quora, "f1") }} | 78.5 alone, 82.6 jointly | |

  These are the figures of the shipped, half-precision weights. One recipe was scored on the test sets for this model,
  once; SQuAD dev served only as a test set. The Quora figures come from different splits, and ours from a subset of
  119,081 pairs in which 38% of the test pairs share a question with training, so they compare only loosely.
retrain: hf-mtqa train dcn-squad-quora --output DIR
data: |
  The data is SQuAD 1.1 (Rajpurkar et al. 2016, CC BY-SA 4.0), with 3% of its training questions held out by article,
  and Quora Question Pairs (2017), which falls under Quora's terms of service: **treat this model as non-commercial**.
  The SQuAD training file was a rebuilt copy, in which about 0.2% of the offsets may point at another occurrence of
  the answer. Training warns of Quora questions that resemble evaluation ones, and keeps them.

  The encoder is frozen, and there was no teacher. **The encoder had already seen both sources**: its card lists
  SQuAD 2.0 and Quora question triplets among its training data. Those triplets may include our test pairs, so the
  Quora figure is probably optimistic for new questions.
failures: |
  - It always points at some span, also when the passage has no answer.
  - It was trained on single Wikipedia paragraphs, and is less accurate when it must choose among many.
  - Answers are short: at most 24 tokens, and mostly names, dates and numbers. It reads English only.
