"""Train a small AMTN on the bundled sample, load it again, and print some predictions."""

import tempfile

from transformers import AutoModel, pipeline

import hf_mtqa


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for head, scores in hf_mtqa.train("quickstart", output=folder)["validation"].items():
            print(f"{head}: accuracy {scores['accuracy']:.2f} on {scores['examples']} held-out examples")
        model = AutoModel.from_pretrained(folder)
        print(f"Loaded {type(model).__name__} with {model.num_parameters():,} parameters")

        message, entails = "Hello. What can I take for gout?", pipeline("question-entailment", model=folder)
        print(f"\n{message}")
        for faq in ("How is gout treated?", "What causes gout?"):
            result = entails({"text": message, "text_pair": faq})
            print(f"  {result['score']:.2f}  {result['label']:<13} {faq}")

        question = "Why do people get asthma?"
        answers = ["Asthma is treated with rest and medicine.", "Asthma is caused by several things at once."]
        print(f"\n{question}")
        for result in pipeline("answer-ranking", model=folder)(question=question, answers=answers):
            print(f"  {result['score']:.2f}  {result['label']:<13} {answers[result['corpus_id']]}")


if __name__ == "__main__":
    main()
