# Sections of the card that scripts/build_zoo.py cannot derive. Each is a Jinja template over results.json.
comparison: |
  | MEDIQA 2019 test | This model (95% interval) | The AMTN paper, with BioBERT | Best in the shared task |
  |---|---|---|---|
  | RQE accuracy | {{ figure(test.rqe, "accuracy") }} | 64.3 | 74.9 |
  | QA accuracy, with the retriever's rank | {{ figure(test.qa, "accuracy") }} | | 78.3 |
  | QA accuracy, without it | {{ figure(test_without_rank.qa, "accuracy") }} | 75.8 | |
  | QA MRR, with the rank | {{ figure(test.qa, "mrr", 1, 3) }} | | 0.962 |
  | QA MRR, without it | {{ figure(test_without_rank.qa, "mrr", 1, 3) }} | | |
  | QA official Spearman, with the rank | {{ figure(test.qa, "spearman_official", 1, 3) }} | | 0.338 |
  | QA official Spearman, without it | {{ figure(test_without_rank.qa, "spearman_official", 1, 3) }} | | |

  These are the figures of the shipped, half-precision weights. One network was scored on the test sets, with two
  calibrations of the `qa` head; the second was chosen on development data before it was scored. The `qa` rows
  below use the retriever's rank.
retrain: hf-mtqa train amtn-mediqa --output DIR
data: |
  That needs the `lora` extra, and `hf-mtqa data download` for `mediqa`, `medquad` and `meqsum`.

  The data is MEDIQA 2019 (Ben Abacha, Shivade and Demner-Fushman 2019; no licence stated), and MeQSum and MedQuAD's
  topics and synonyms (both Ben Abacha and Demner-Fushman 2019, CC BY 4.0). Most entailment pairs were made from these
  by rules and model-written templates. The official RQE training set is not used; about 70% of the RQE validation
  messages are. Every training source passed the overlap check against all development and test sets. The MeQSum copy
  was already cut to 819 questions by a slightly stricter check, so retraining on the whole set sees a few more.

  The encoder was tuned with LoRA, and there was no teacher. It had been trained on MS MARCO passage ranking, whose web
  pages may include the health sites that MEDIQA's answers come from.
failures: |
  - **It confuses conditions and drugs with similar names**: hypothyroidism and hyperthyroidism, type 1 and type 2 diabetes,
    hepatitis B and C, or a child's dose of ibuprofen and of aspirin. Have a person check such matches.
  - It does not follow negation, knows far fewer acronyms and synonyms than a biomedical encoder, and reads English only.
  - A vague message, such as "Is there anything we can give him?", also entails other FAQs on its topic, with lower scores.
  - It reads 128 tokens of a pair, so it misses a question at the end of a long message, or an answer deep in a page.
  - A correct answer that does not name its topic, such as "A lack of vitamin C.", often loses to a wrong one that does.
    Put its title in front.
  - An answer's score depends on its list. MEDIQA's judges favoured whole pages, so a short answer loses to long ones
    beside it. Calibrate on your own data before you trust a label.
  - It tells correct answers from wrong ones, but hardly orders the correct ones among themselves.
