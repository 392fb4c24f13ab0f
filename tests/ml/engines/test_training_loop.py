import math

import pytest
import torch
from torch import nn

from stepmine_eventlog.errors import InputError
from stepmine_ml.engines.training_loop import fit_network


@pytest.mark.parametrize("factor", [1e30, math.inf, math.nan])
def test_a_gradient_that_cannot_be_clipped_stops_the_training(factor):
    network, factors = nn.Linear(2, 1), iter([1, 1, factor])
    with pytest.raises(InputError, match="broke down in update 3"):
        fit_network(network, lambda: network(torch.ones(2)).sum() * next(factors), 5, learning_rate=0.01)
