"""The Dynamic Coattention Network (Xiong et al., 2016) with the multi-task heads of Wang and Huang (2017)."""

from dataclasses import replace
from typing import Any

import torch
from torch import Tensor, nn
from transformers import initialization as init

from ...layers.classifier import Classifier
from ...layers.coattention import Coattention
from ...layers.lstm import BiLSTM
from ...layers.masking import SequenceDropout, hide, left_align, masked_max, masked_mean, positions_like
from ...layers.pointer import PointerDecoder
from ...layers.span_loss import span_loss
from ..configuration import Head
from ..modeling import MultiTaskModel, MultiTaskOutput
from ..views import QuestionAnsweringView, SequenceClassificationView
from .configuration_dcn import DcnConfig


class DcnModel(MultiTaskModel):
    """Text LSTM, coattention and fusion, under a pointer decoder or a classifier for each head.

    The first text of a pair is the question and the second the passage. Neither is encoded with the other.
    """

    config: DcnConfig

    def __init__(self, config: DcnConfig) -> None:
        super().__init__(config)
        width, encoder_width = config.hidden_size, config.get_text_config().hidden_size
        self.feature_size = 4 * width
        self.dropout = SequenceDropout(config.dropout)
        self.text_dropout = SequenceDropout(config.dropout if config.dropout_mode == "full" else 0)
        self.text_lstm = nn.LSTM(encoder_width, width, batch_first=True)
        self.question_lstm = nn.LSTM(encoder_width, width, batch_first=True) if config.separate_encoders else None
        self.coattention = Coattention(width, config.num_sentinels)
        sizes = [3 * width + 2 * config.attention_pooling + config.match_feature]
        sizes += [2 * width] * (config.num_fusion_layers - 1)
        self.fusion = nn.ModuleList(BiLSTM(size, width) for size in sizes)
        pair_size = self.feature_size + (2 * encoder_width + 1) * config.compare_embeddings
        self.heads = nn.ModuleDict(
            {
                head.name: Classifier(pair_size, width, len(head.labels))
                if head.labels
                else PointerDecoder(width, config.pool_size, config.num_rounds)
                for head in config.all_heads()
            }
        )
        self.post_init()

    @torch.no_grad()
    def _init_weights(self, module: nn.Module) -> None:
        super()._init_weights(module)
        if isinstance(module, Coattention) and module.sentinels is not None:
            init.normal_(module.sentinels, std=0.1)

    def _embed(self, input_ids: Tensor, attention_mask: Tensor) -> tuple[Tensor, Tensor]:
        """Encode `[CLS] text [SEP]`, and return the states and mask of the text alone."""
        mask = self.segment_masks(input_ids, attention_mask)[0]
        return self.encode(input_ids, attention_mask)[:, 1:], mask[:, 1:]

    def run_head(  # type: ignore[override]
        self,
        head: Head,
        input_ids: Tensor,
        attention_mask: Tensor,
        token_type_ids: Tensor | None = None,
        passage_ids: Tensor | None = None,
        passage_attention_mask: Tensor | None = None,
        passage_index: Tensor | None = None,
        start_positions: Tensor | None = None,
        end_positions: Tensor | None = None,
        num_items_in_batch: int | None = None,
        output_attentions: bool = False,
    ) -> MultiTaskOutput:
        """Take joined pairs, or questions in `input_ids` with `passage_index` choosing each one's row of `passage_ids`.

        Span positions count along whichever sequence holds the passage. `attentions` are those of `Coattended`,
        and `pointers` `[batch, rounds, 2]` count passage tokens. `num_items_in_batch` is the size of the whole
        batch when this call sees a part of it.
        """
        if passage_ids is None or passage_attention_mask is None or passage_index is None:
            options = {"num_items_in_batch": num_items_in_batch, "output_attentions": output_attentions}
            return self._run_joined(head, input_ids, attention_mask, start_positions, end_positions, options)

        question_words, question_mask = self._embed(input_ids, attention_mask)
        passage_words, mask = self._embed(passage_ids, passage_attention_mask)
        question = (self.question_lstm or self.text_lstm)(self.text_dropout(question_words))[0]
        passage = self.text_lstm(self.text_dropout(passage_words))[0].index_select(0, passage_index)
        mask = mask[passage_index]

        attended = self.coattention(passage, mask, question, question_mask)
        hints = []
        if self.config.attention_pooling:
            paid = attended.over_passage[:, 1:, 1:].transpose(1, 2)
            hints += [masked_max(paid, question_mask), masked_mean(paid, question_mask)]
        if self.config.match_feature:
            same = passage_ids[passage_index][:, 1:, None] == input_ids[:, None, 1:]
            hints.append((same & question_mask[:, None]).any(2))
        fused = self.dropout(torch.cat([passage, attended.context], -1))
        fused = torch.cat([fused, *(hint[..., None].to(fused.dtype) for hint in hints)], -1)
        for layer in self.fusion:
            fused = self.dropout(layer(fused, mask))

        pooled = torch.cat([masked_max(fused, mask), masked_mean(fused, mask)], -1)
        attentions = (attended.over_passage, attended.over_question) if output_attentions else None
        output = MultiTaskOutput(pooler_output=pooled, last_hidden_state=fused, attentions=attentions)
        if not head.labels:
            return self._point(head, output, mask, start_positions, end_positions, num_items_in_batch)
        if self.config.compare_embeddings:
            a, b = masked_mean(question_words, question_mask), masked_mean(passage_words[passage_index], mask)
            a, b = nn.functional.layer_norm(torch.stack([a, b]), [self.text_lstm.input_size])
            pooled = torch.cat([pooled, (a - b).abs(), a * b, (a * b).mean(1, keepdim=True)], -1)
        return replace(output, logits=self.heads[head.name](pooled))

    def _point(
        self,
        head: Head,
        output: MultiTaskOutput,
        mask: Tensor,
        starts: Tensor | None,
        ends: Tensor | None,
        batch_size: int | None,
    ) -> MultiTaskOutput:
        decoder, fused = self.heads[head.name], output["last_hidden_state"]
        assert isinstance(decoder, PointerDecoder)
        if starts is None and output.attentions is None and not torch.onnx.is_in_onnx_export():
            scores = decoder.settle(fused, mask)
        else:
            scores, rounds = decoder(fused, mask)
            output = replace(output, pointers=rounds.argmax(3))
            if starts is not None and ends is not None:
                output = replace(output, loss=self._loss(rounds, torch.stack([starts, ends], 1) - 1, mask, batch_size))
        scores = nn.functional.pad(scores, (1, 0), value=torch.finfo(scores.dtype).min)  # the place of [CLS]
        return replace(output, start_logits=scores[:, 0], end_logits=scores[:, 1])

    def _loss(self, rounds: Tensor, gold: Tensor, mask: Tensor, batch_size: int | None) -> Tensor:
        kind = self.config.span_loss
        return span_loss(
            rounds,
            gold,
            mask,
            invalid_weight=(batch_size or len(gold)) / 2 + 1 if kind in ("invalid", "both") else 1,
            distance_scale=self.config.distance_scale if kind in ("distance", "both") else None,
        )

    def _run_joined(
        self,
        head: Head,
        input_ids: Tensor,
        attention_mask: Tensor,
        starts: Tensor | None,
        ends: Tensor | None,
        options: dict[str, Any],
    ) -> MultiTaskOutput:
        """Split `[CLS] question [SEP] passage [SEP]`, and translate positions in both directions."""
        first, second = self.segment_masks(input_ids, attention_mask)
        shift = second.int().argmax(1) - 1
        starts, ends = (None if positions is None else positions - shift for positions in (starts, ends))
        question, passage = self._alone(input_ids, first), self._alone(input_ids, second)
        index = torch.arange(len(input_ids), device=input_ids.device)
        output = self.run_head(head, *question, None, *passage, index, starts, ends, **options)
        if head.labels:
            return output
        source = (positions_like(second) - shift[:, None]).clamp(0, output["start_logits"].shape[1] - 1)
        start, end = (hide(output[name].gather(1, source), second) for name in ("start_logits", "end_logits"))
        return replace(output, start_logits=start, end_logits=end)

    def _alone(self, input_ids: Tensor, text: Tensor) -> tuple[Tensor, Tensor]:
        """The ids and attention mask of `[CLS] text [SEP]`."""
        lengths = text.sum(1, keepdim=True)
        positions, mask = (part[:, : int(lengths.max()) + 1] for part in left_align(text))
        ids = input_ids.gather(1, positions).masked_fill(~mask, self.config.sep_token_id)
        ids = nn.functional.pad(ids, (1, 0), value=self.config.cls_token_id)
        return ids, (positions_like(ids) < lengths + 2).long()


class DcnForQuestionAnswering(QuestionAnsweringView, DcnModel):
    """`DcnModel` with one span head as its only output."""

    config: DcnConfig


class DcnForSequenceClassification(SequenceClassificationView, DcnModel):
    """`DcnModel` with one pair head as its only output."""

    config: DcnConfig
