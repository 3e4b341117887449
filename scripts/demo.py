"""Train a small AMTN on the bundled sample, load it again and predict; then predict with the zoo."""

import tempfile

from transformers import AutoModel, logging, pipeline

import hf_mtqa


def show_training() -> None:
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


def show_zoo() -> None:
    message = "My son was told last week that he has asthma. What treatments are there?"
    faqs = ["How is asthma treated?", "Is asthma inherited?"]
    print(f"\nThe zoo's models, with no training:\n\n{message}")
    for faq, result in zip(faqs, hf_mtqa.pipeline("question-entailment")(message, faqs), strict=True):
        print(f"  {result['score']:.2f}  {result['label']:<13} {faq}")

    question, context = "What causes gout?", "Gout is a form of arthritis. It is caused by a build-up of uric acid."
    result = hf_mtqa.pipeline("extractive-qa")(question, context)
    print(f"\n{question}\n  {result['score']:.2f}  {result['answer']}")


if __name__ == "__main__":
    logging.disable_progress_bar()
    show_training()
    try:
        show_zoo()
    except hf_mtqa.MtqaError as error:  # the zoo's encoders come from the Hub
        print(error)
