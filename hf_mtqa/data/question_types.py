"""The kinds of thing that people ask about a disease or a drug. The cues and the wordings are model-written."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class QuestionType:
    name: str
    about: str  # "disease", "drug" or "any"
    cue: str  # a regular expression that marks a question or a section title of this type
    faqs: str  # wordings of an FAQ, parted by "|", with {} for the focus
    asks: str  # wordings of a consumer
    near: str = ""  # types whose answers may answer this one too, and so are never its negatives


# fmt: off
TYPES = {kind.name: kind for kind in (
    QuestionType(
        "information", "any", r"\binformation (?:on|about)|^(?:summary|overview|definition|description)$",
        "What is {}?|What is (are) {} ?|Do you have information about {}|What should I know about {}?",
        "Please send me any information you have on {}.|I would like to learn more about {}.|what exactly is {}"
        "|Can you explain it to me in plain words?|I never heard of this before, what is it?",
    ),
    QuestionType(
        "treatment", "disease", r"\btreat|\btherap|\bcur(?:e|ed|es|able)\b|remed|get rid|\bmanag|relie[fv]|\bsurg",
        "What are the treatments for {}?|How is {} treated?|Is there any treatment for {}?|Can {} be cured?"
        "|How to treat {}|What to do for {} ?|How might {} be treated?|What are the treatment options for {}?",
        "Is there anything that can be done?|what medicine should be taken for {}|How do we get rid of it?"
        "|Nothing has worked so far, please suggest something.|Is there a cure for {}?|What are our options?",
        near="doctor specialist",
    ),
    QuestionType(
        "causes", "disease", r"\bcaus|\bwhy\b|\breasons?\b|etiolog|\bdue to\b",
        "What causes {}?|What are the causes of {}?|Why does {} happen?|What can lead to {}?",
        "Why did this happen?|What brings on {}?|we want to know the reason for it|Where does {} come from?",
        near="risk inheritance genes spread",
    ),
    QuestionType(
        "symptoms", "disease", r"symptom|\bsigns?\b",
        "What are the symptoms of {}?|What are the signs and symptoms of {}?|What does {} feel like?",
        "What should we watch out for?|What are the first signs of {}?|how would it show itself",
        near="complications diagnosis",
    ),
    QuestionType(
        "diagnosis", "disease",
        r"diagnos(?:e|is|tic|ing)\b|\b(?:is|are|be) .*diagnosed|\btest|\bscreen|\bdetect|\bexams?\b",
        "How is {} diagnosed?|How to diagnose {} ?|What tests are used for {}?|Is there a test for {}?"
        "|Is genetic testing available for {}?",
        "How can we find out for sure?|Where can I get tested for {}?|Would a blood test or a scan show it?",
        near="symptoms specialist",
    ),
    QuestionType(
        "outlook", "disease", r"prognos|outlook|life expectancy|surviv|\brecover|\bfatal|long.term",
        "What is the outlook for {}?|What is the prognosis of {}?|What is the life expectancy with {}?",
        "Will it get worse over time?|How long can someone live with {}?|What can we expect in the years ahead?"
        "|does {} ever go away",
        near="complications",
    ),
    QuestionType(
        "prevention", "disease", r"prevent|\bavoid",
        "How to prevent {} ?|Can {} be prevented?|How can I lower my risk of {}?",
        "How do I keep from getting it too?|What can be done so {} does not come back?|is there a way to avoid {}",
        near="risk",
    ),
    QuestionType(
        "inheritance", "disease", r"inherit|hereditar|pass(?:ed)? (?:it )?(?:on|down)|\bcarrier",
        "Is {} inherited?|How is {} inherited?|Does {} run in families?",
        "Could my children get it?|What are the chances of passing {} on?|is {} hereditary",
        near="genes risk causes",
    ),
    QuestionType(
        "genes", "disease", r"\bgenes?\b|genetic (?:change|cause)|mutation",
        "What are the genetic changes related to {} ?|What genes are related to {}?",
        "Which gene is behind it?|what mutation gives you {}",
        near="inheritance causes",
    ),
    QuestionType(
        "risk", "disease", r"\bat risk|risk factor|\bwho (?:gets|can get)|susceptib",
        "Who is at risk for {}?|What are the risk factors for {}?|Who gets {}?",
        "Are some people more likely to get it?|Am I likely to develop {} at my age?",
        near="causes inheritance spread frequency prevention",
    ),
    QuestionType(
        "spread", "disease", r"contagious|transmi|\bspread",
        "How is {} spread?|Is {} contagious?",
        "Can I catch it from them?|can you give {} to other people",
        near="causes risk prevention",
    ),
    QuestionType(
        "frequency", "disease", r"how (?:many people|common|rare)|prevalence|incidence|frequency|statistics",
        "How many people are affected by {} ?|How common is {}?",
        "How rare is it?|how many others have {}",
        near="risk",
    ),
    QuestionType(
        "complications", "disease", r"complicat",
        "What are the complications of {}?|What other problems can {} lead to?",
        "Can it damage anything else in the body?|What happens if {} is left alone?",
        near="outlook symptoms",
    ),
    QuestionType(
        "research", "disease", r"research|\btrials?\b|\bstud(?:y|ies)\b",
        "what research (or clinical trials) is being done for {} ?|Are there clinical trials for {}?",
        "Are there any studies we could join?|What is the latest that scientists have found on {}?",
        near="treatment",
    ),
    QuestionType(
        "support", "disease", r"\bsupport|\bresources\b|organi[sz]ation|financial",
        "Where to find support for people with {} ?|Are there support groups for {}?",
        "I would love to talk to other families in the same boat.|is there a charity or group for {}",
        near="specialist",
    ),
    QuestionType(
        "specialist", "disease", r"speciali[sz]|physician\(s\)|find (?:a )?(?:doctor|physician|hospital|dentist)",
        "How can I find a specialist in {}?|Which doctors treat {}?",
        "Can you recommend a doctor or a hospital near us?|who is the expert on {}",
        near="doctor treatment support",
    ),
    QuestionType(
        "doctor", "disease", r"(?:see|call|contact) (?:a|my|the|your) (?:doctor|medical)",
        "Do I need to see a doctor for {} ?|When should I call my doctor about {}?",
        "Should we go to the emergency room or wait?|is {} serious enough for an appointment",
        near="specialist treatment",
    ),
    QuestionType(
        "side effects", "drug", r"side.effect|adverse|^can .* cause\b",
        "What are the side effects of {}?|What are the side effects or risks of {} ?|What problems can {} cause?",
        "Since starting it I feel dizzy and sick, could it be the pills?|can {} make your hair fall out",
        near="precautions",
    ),
    QuestionType(
        "dosage", "drug", r"\bdos(?:e|es|age|ing)\b|how (?:should|do i|to) .*\b(?:used?|taken?)\b",
        "What is the dosage of {}?|How should {} be used and what is the dosage ?|How do I take {}?",
        "How many can I take in a day?|Should {} be taken morning or night?",
        near="overdose missed",
    ),
    QuestionType(
        "missed", "drug", r"forget|forgot|missed",
        "What should I do if I forget a dose of {} ?|What if I miss a dose of {}?",
        "I skipped yesterday's by accident, should I double up?|did not take my {} this morning, what now",
        near="dosage",
    ),
    QuestionType(
        "overdose", "drug", r"overdos|too (?:much|many)",
        "What to do in case of emergency or overdose of {} ?|What happens if I take too much {}?",
        "I took it twice by mistake, is that dangerous?|my toddler swallowed some {}",
        near="dosage",
    ),
    QuestionType(
        "interactions", "drug", r"interact|\btogether\b|\btaken? .*\bwith\b",
        "Are there interactions between {} and other medications ?|What should not be taken with {}?",
        "Is it ok to mix it with my other pills?|can I have {} and aspirin at the same time",
        near="precautions",
    ),
    QuestionType(
        "precautions", "drug", r"precaution|warning|\bsafe",
        "Are there safety concerns or special precautions about {} ?|What warnings should I know about {}?",
        "Is it safe while pregnant?|Is there anyone who must not use {}?",
        near="interactions side effects",
    ),
    QuestionType(
        "storage", "drug", r"\bstor(?:e|ed|age|ing)\b|dispos|expir|refrigerat|potency",
        "What should I know about storage and disposal of {} ?|How should {} be stored?",
        "I left it in a hot car, is it still good?|does {} need to go in the fridge",
    ),
    QuestionType(
        "indication", "drug", r"indicat|\bused (?:for|to)|prescribed(?: for|\?)",
        "Who should get {} and why is it prescribed ?|What is {} used for?",
        "What is it supposed to help with?|why would a doctor give me {}",
        near="information",
    ),
    QuestionType(
        "ingredients", "drug", r"ingredient|gluten|\bcontains?\b",
        "What are the ingredients of {}?|Is {} gluten free?",
        "I have celiac disease, is there any wheat in it?|what is {} made of",
    ),
    QuestionType(
        "brands", "drug", r"\bbrand|manufactur|who makes|\bgeneric\b|\bbuy\b",
        "What are the brand names of {} ?|Who makes {}?",
        "What other names is it sold under?|which company produces {}",
    ),
)}

OPENINGS = {
    "disease": "My son was diagnosed with {} last year.|I have had {} for about 10 years.|hi my mother has {}"
    "|The doctor told us yesterday that it is {}.|A friend of mine is suffering from {}.|{}.|Question about {}."
    "|I am a 54 year old woman with {}.|our baby was born with {} and we are very worried",
    "drug": "I was prescribed {} last week.|My husband has been on {} for two years.|{}.|question about {} 20 mg"
    "|I just picked up {} from the pharmacy.",
}
# These mention treatments, tests and causes without asking about them, as real messages do.
ASIDES = (
    "We live in a small town far from any hospital.|I have been searching the internet for days."
    "|The treatment at the clinic was very expensive.|All the tests were done in March.|This causes us a lot of stress."
    "|I also have diabetes and high blood pressure.|Sorry for my english.|I could not find this on your site."
)
CLOSINGS = "Thank you.|Please help.|thanks in advance|Regards, [NAME]|Hope to hear from you soon."
# fmt: on

_CUES = {name: re.compile(kind.cue, re.IGNORECASE) for name, kind in TYPES.items()}
_FOCUS = re.compile(
    r"(?:\b(?:treatments?|therapy|cure|causes?|symptoms|prognosis|outlook|information|research|trials|testing|tests?"
    r"|effects|ingredients|dosage|dose|complications|indications|pattern|groups|specialize|options|risk)"
    r"(?: (?:are|is))?(?: available)? (?:for|of|on|about|in) (?:people with )?"
    r"|^what causes |^who (?:makes|manufactures) |^how (?:to|do i|can i) (?:treat|prevent|diagnose|stop taking) "
    r"|^(?:how|for how long) (?:is|are|should|can) (?!i\b)|^is (?=.* (?:inherited|hereditary|contagious|gluten)))"
    r"(?P<focus>(?!and |or ).+?)"
    r"(?=\s*(?:[,;?]|$)| and (?:what|how|is|are|can|where|when|who|does|do|it|its|treat)"
    r"| (?:be )?(?:treated|diagnosed|inherited|hereditary|contagious|transmitted|used|stored|gluten|prevented)\b)",
    re.IGNORECASE,
)


def types_of(question: str) -> list[str]:
    return [name for name, cue in _CUES.items() if cue.search(question)]


def focus_of(question: str) -> str | None:
    """The disease or drug that an FAQ-like question is about, where its wording shows that."""
    found = _FOCUS.search(question.strip())
    return found["focus"] if found and len(found["focus"].split()) <= 7 else None
