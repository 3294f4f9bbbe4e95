import pytest


@pytest.fixture
def fit(tiny_bert):
    def arguments(config, output, *more):
        steps = [
            "--optimizer.effective_batch_size",
            7,
            "--optimizer.learning_rate",
            1e-2,
            "--trainer.max_epochs",
            2,
        ]
        model = ["--model.encoder", tiny_bert, "--trainer.precision", "32-true"]
        return "fit", "--config", config, *model, *steps, "--output", output, *more

    return arguments
