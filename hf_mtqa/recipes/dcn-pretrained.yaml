extends: dcn-squad
description: DCN trained on SQuAD, from the shared weights of a run of dcn-quora.
model:
  init: runs/dcn-quora
