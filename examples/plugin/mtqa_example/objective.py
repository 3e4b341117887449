"""An objective that also keeps the shared features small."""

from torch import Tensor

from hf_mtqa.plugins import Batch, MultiTaskModel, Supervised


class SmallFeatures(Supervised):
    def __init__(self, model: MultiTaskModel, *, weight: float = 0.01) -> None:
        super().__init__(model)
        self.weight = weight

    def forward(self, batch: Batch, phase: str) -> tuple[Tensor, dict[str, Tensor]]:
        loss, output = self.task_loss(batch)
        size = output.pooler_output.float().square().mean()
        return batch.weight * loss + self.weight * size, {f"{batch.task.head.name}/loss": loss, "features/size": size}
