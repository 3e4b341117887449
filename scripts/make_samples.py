"""Write the bundled samples in hf_mtqa/samples from model-written templates. They are toy data, not medical facts."""

import json
import random
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

CONDITIONS = ["asthma", "gout", "flu", "migraine", "eczema", "anemia", "diabetes", "arthritis", "insomnia", "acne"]
ASKS = {
    "cause": ["What causes {}?", "Why do people get {}?", "Where does {} come from?"],
    "treatment": ["How is {} treated?", "What can I take for {}?", "Is there a cure for {}?"],
    "symptoms": ["What are the symptoms of {}?", "What does {} feel like?", "How can I tell it is {}?"],
    "prevention": ["How can {} be prevented?", "How do I avoid {}?", "Can I stop {} from starting?"],
}
ANSWERS = {
    "cause": ["{} is caused by several things at once.", "The origin of {} differs between people."],
    "treatment": ["{} is treated with rest and medicine.", "A doctor can prescribe a therapy for {}."],
    "symptoms": ["The signs of {} vary from mild to strong.", "People with {} often notice it early."],
    "prevention": ["Healthy habits lower the risk of {}.", "{} can sometimes be prevented."],
}
OPENINGS = ["", "Hello. ", "My mother is worried. ", "I have a question. ", "Please help me. "]
CLINICS = ["Alder", "Birch", "Cedar", "Elm", "Hazel", "Maple", "Oak", "Pine", "Rowan", "Willow"]
FACTS = {  # a sentence, its questions, and the values it may hold
    "It opened in {}.": (["When did the clinic open?", "In what year did it open?"], range(1950, 2020, 7)),
    "The clinic lies in {}.": (["Where is the clinic?"], ["Lisbon", "Oslo", "Cape Town", "Lima", "New Delhi"]),
    "Its doctors treat {}.": (["What do the doctors treat?", "Which illness is treated?"], CONDITIONS),
    "It has {} beds.": (["How many beds does it have?"], range(20, 200, 15)),
}

Row = dict[str, Any]


def entailment(rng: random.Random, as_messages: bool) -> Iterator[Row]:
    for condition, kind, wording, entailed in product(CONDITIONS, ASKS, range(3), [True, False] * 3):
        other = kind if entailed else rng.choice([name for name in ASKS if name != kind])
        yield {
            "text": rng.choice(OPENINGS) * as_messages + ASKS[kind][wording].format(condition),
            "text_pair": rng.choice(ASKS[other]).format(condition),
            "label": int(entailed),
        }


def ranking(rng: random.Random) -> Iterator[Row]:
    for number, (condition, kind, wording) in enumerate(product(CONDITIONS, ASKS, range(3))):
        for other in rng.sample(list(ANSWERS), len(ANSWERS)):
            answer = rng.choice(ANSWERS[other]).format(condition).capitalize()
            yield {
                "group": f"q{number}",
                "text": ASKS[kind][wording].format(condition),
                "text_pair": f"{answer} Ask a doctor for advice.",
                "label": int(other == kind),
            }


def spans(rng: random.Random) -> Iterator[Row]:
    for _ in range(100):
        context, asked = f"The {rng.choice(CLINICS)} Clinic is small.", []
        for sentence in rng.sample(list(FACTS), len(FACTS)):
            questions, values = FACTS[sentence]
            value = str(rng.choice(list(values)))
            asked.append((rng.choice(questions), value, len(context) + 1 + sentence.index("{}")))
            context += " " + sentence.format(value)
        for question, value, start in asked:
            yield {"question": question, "context": context, "answers": {"text": [value], "answer_start": [start]}}


def main() -> None:
    rng, folder = random.Random(0), Path(__file__).parent.parent / "hf_mtqa" / "samples"
    samples = {"rqe": entailment(rng, True), "qa": ranking(rng), "quora": entailment(rng, False), "squad": spans(rng)}
    for name, rows in samples.items():
        distinct = {json.dumps(row): row for row in rows}.values()
        lines = [json.dumps({"id": f"{name}-{number}", **row}) + "\n" for number, row in enumerate(distinct, 1)]
        (folder / f"{name}.jsonl").write_text("".join(lines))


if __name__ == "__main__":
    main()
