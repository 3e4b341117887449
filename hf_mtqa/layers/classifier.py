"""The two-layer classifier."""

from torch import Tensor, nn


class Classifier(nn.Module):
    """Equations 11 and 13 of the AMTN paper, before the softmax."""

    def __init__(self, input_size: int, hidden_size: int, num_classes: int, dropout: float = 0.0) -> None:
        super().__init__()
        self.dropout = nn.Dropout(dropout)
        self.hidden = nn.Linear(input_size, hidden_size)
        self.output = nn.Linear(hidden_size, num_classes)

    def forward(self, features: Tensor) -> Tensor:
        return self.output(self.hidden(self.dropout(features)).relu())
