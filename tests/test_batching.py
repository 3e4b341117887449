import random

from hf_mtqa.inference.batching import token_batches


def test_rows_with_one_key_share_a_batch_wherever_they_fit_in_one():
    rng = random.Random(0)
    for _ in range(200):
        keys = sorted(rng.choices(range(12), k=40))
        lengths, budget = [rng.randint(1, 30) for _ in keys], rng.randint(10, 300)
        batches = token_batches(range(40), lengths, budget, keys.__getitem__)
        assert [index for batch in batches for index in batch] == list(range(40))
        assert all(len(batch) == 1 or max(lengths[i] for i in batch) * len(batch) <= budget for batch in batches)
        for key in set(keys):
            own = [length for length, other in zip(lengths, keys, strict=True) if other == key]
            assert max(own) * len(own) > budget or sum(key in (keys[i] for i in batch) for batch in batches) == 1
