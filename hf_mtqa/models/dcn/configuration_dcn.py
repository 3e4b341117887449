"""DCN's settings. The defaults are the papers'."""

from huggingface_hub.dataclasses import strict

from ..configuration import MultiTaskConfig

SPAN_LOSSES = ("plain", "invalid", "distance", "both")


@strict
class DcnConfig(MultiTaskConfig):
    """Configuration of the multi-task Dynamic Coattention Network (Wang and Huang, 2017).

    Args:
        hidden_size: Width of every LSTM and maxout layer.
        separate_encoders: Give the question its own LSTM.
        num_sentinels: 2, 1 for both texts, or 0 for a zero vector.
        attention_pooling: Show the fusion the max and mean of the attention that question words pay each position.
        pool_size, num_rounds: Size of the maxout pools, and the decoder's rounds.
        dropout_mode: `partial` drops the inputs of the fusion and the heads; `full` those of the text LSTM too.
        span_loss: `plain`, or weighted for `invalid` spans, for `distance`, or `both`.
        distance_scale: C in the distance weight, 1 + log(distance + 1) / C.
        num_fusion_layers: Depth of the Bi-LSTM. The papers have one.
        match_feature: Tell the fusion which tokens occur in the question. Not in the papers.
        compare_embeddings: Also show a pair head the two texts' mean encoder states. Not in the papers.
    """

    model_type = "dcn"
    encodes_texts_apart = True

    hidden_size: int = 200
    separate_encoders: bool = False
    num_sentinels: int = 2
    attention_pooling: bool = False
    pool_size: int = 16
    num_rounds: int = 4
    dropout: float | int = 0.15
    dropout_mode: str = "full"
    span_loss: str = "plain"
    distance_scale: float | int = 10.0
    num_fusion_layers: int = 1
    match_feature: bool = False
    compare_embeddings: bool = False

    def validate_layers(self) -> None:
        for field in ("hidden_size", "pool_size", "num_rounds", "distance_scale", "num_fusion_layers"):
            self.require(getattr(self, field) > 0, field, "positive")
        self.require(self.num_sentinels in (0, 1, 2), "num_sentinels", "0, 1 or 2")
        self.require(0 <= self.dropout < 1, "dropout", "in [0, 1)")
        self.require(self.dropout_mode in ("partial", "full"), "dropout_mode", "partial or full")
        self.require(self.span_loss in SPAN_LOSSES, "span_loss", f"one of {SPAN_LOSSES}")
