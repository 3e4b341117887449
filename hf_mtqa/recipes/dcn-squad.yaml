extends: dcn-paper
description: DCN trained on SQuAD alone.
tasks:
  quora: null
