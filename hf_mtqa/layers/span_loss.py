"""The pointer decoder's loss, with the weights of Wang and Huang (2017), section 3.3."""

from torch import Tensor, nn


def span_loss(
    rounds: Tensor, gold: Tensor, mask: Tensor, invalid_weight: float = 1.0, distance_scale: float | None = None
) -> Tensor:
    """Cross-entropy of start plus end, averaged over examples and rounds.

    `rounds` is `[batch, rounds, 2, length]` and `gold` is `[batch, 2]`. A round that predicts a start after
    its end counts `invalid_weight` times (equation 1). `distance_scale` is C in equation 2. An example whose
    gold span lies outside `mask`, as stock preprocessing marks a window without the answer, counts for nothing.
    """
    inside = ((gold >= 0) & (gold < mask.sum(1, keepdim=True))).all(1, keepdim=True)
    gold = (gold * inside)[:, None].expand(rounds.shape[:3])
    losses = nn.functional.cross_entropy(rounds.float().movedim(3, 1), gold, reduction="none")
    predicted = rounds.argmax(3)
    if distance_scale is not None:
        losses = losses * (1 + (predicted - gold).abs().log1p() / distance_scale)
    invalid = predicted[..., 0] > predicted[..., 1]
    return (losses.sum(2) * (1 + invalid * (invalid_weight - 1)) * inside).mean()
