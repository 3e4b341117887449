extends: dcn-paper
description: DCN trained on Quora alone.
tasks:
  squad: null
  quora: {match_batches: null}
