"""What a step minimises, and with which rates, beside stock models and plain arithmetic."""

import pytest
import torch
from lightning import Trainer
from lightning.pytorch.callbacks import LambdaCallback
from torch.nn import functional as F
from torch.utils.data import DataLoader
from transformers import AutoModelForMaskedLM

from benchmarks.stock import stock_batch, stock_loss
from taiyaku import TaiyakuError, sample
from taiyaku.datamodules.cohesion import CohesionDataModule
from taiyaku.datamodules.translation import TranslationDataModule
from taiyaku.lightning_modules.cohesion import CohesionModule
from taiyaku.lightning_modules.mt_mlm import MTMLMModule
from taiyaku.lightning_modules.tlm import TLMModule
from taiyaku.lightning_modules.training import Optimization
from taiyaku.transfer.search import BOUNDARY
from tests.lightning_modules.test_gpu_path import PAIRS, module_and_batch
from tests.lightning_modules.test_stock_trainer import QUIET


def fit(module, batch, steps, **options):
    trainer = Trainer(max_epochs=1, **QUIET, **options)
    trainer.fit(module, DataLoader([batch] * steps, batch_size=None))
    return trainer


def test_the_logged_loss_of_tlm_is_that_of_the_stock_model(tiny_bert):
    module = TLMModule(tiny_bert)
    batch = module.collator()(PAIRS[:5])
    stock = AutoModelForMaskedLM.from_pretrained(tiny_bert)
    expected = stock_loss(stock, stock_batch(batch, stock)).item()
    logged = fit(module, batch, 1).callback_metrics
    assert logged["loss"].item() == pytest.approx(expected)
    assert logged["train/loss"].item() == pytest.approx(expected)


def test_mt_mlm_adds_the_weighted_masked_loss_to_the_mean_loss_of_an_english_subword(tiny_bert):
    module = MTMLMModule(tiny_bert, 1, mlm_weight=0.3, label_smoothing=0.2, dropout=0)
    module.set_vocabulary(range(5, module.subwords.size))
    batch = module.collator()(PAIRS[:5])
    stock = AutoModelForMaskedLM.from_pretrained(tiny_bert)
    source = stock_batch(batch.source, stock)
    masked = stock(**vars(source), output_hidden_states=True)
    decoder = module.model.decoder
    logits = []
    labels = []
    for row, english in enumerate(batch.references()):
        words = list(map(decoder.subwords.tolist().index, english))
        state = decoder.start(masked.hidden_states[-1][[row]], source.attention_mask[[row]] > 0)
        logits.append(decoder.logits(decoder(torch.tensor([[BOUNDARY, *words]]), state))[0])
        labels += [*words, BOUNDARY]
    translation = F.cross_entropy(torch.cat(logits), torch.tensor(labels), label_smoothing=0.2)
    torch.testing.assert_close(module.training_step(batch), translation + 0.3 * masked.loss)


def test_both_losses_of_mt_mlm_are_means_over_a_whole_step(tiny_bert):
    data = TranslationDataModule(sample.SAMPLE, tiny_bert, batch_size=2, held_out=(0, 0))
    data.serve(MTMLMModule(tiny_bert).collator, 6)
    data.setup("fit")
    step = list(data.train_dataloader())[:3]
    english = [batch.weight * len(batch.asked) for batch in step]
    masked = [batch.source.weight * len(batch.source.labels) for batch in step]
    # Lightning divides each loss by the number of batches in a step.
    assert [sum(english), sum(masked)] == pytest.approx([3, 3])


def test_the_logged_loss_of_cohesion_is_the_mean_over_the_labels(tiny_bert):
    module, batch = module_and_batch(CohesionModule, tiny_bert, None, 3)
    expected = -module(batch)[batch.labels].mean().item()
    assert fit(module, batch, 1).callback_metrics["loss"].item() == pytest.approx(expected)


def test_repeats_say_how_often_a_corpus_is_read_in_an_epoch(tiny_bert, knp_corpus):
    sizes = []
    for repeats in (0.5, 1, 2.25):
        data = CohesionDataModule(str(knp_corpus), tiny_bert, repeats=[repeats])
        data.setup("fit")
        sizes.append(len(data.examples("train").targets))
    assert sizes == [6, 12, 27]


def test_a_new_decoder_writes_the_most_frequent_english_of_the_corpus(tiny_bert, write):
    corpus = write("pairs.tsv", "猫\tthe cat\n犬\tthe dog\n猫と猫\tthe cat the bird\n")
    module = MTMLMModule(tiny_bert, 1, vocabulary_size=2)
    data = TranslationDataModule(str(corpus), tiny_bert, held_out=(0, 0))
    Trainer(max_epochs=1, **QUIET).fit(module, data)
    written = module.tokenizer.convert_ids_to_tokens(module.model.decoder.subwords.tolist())
    assert written == ["[SEP]", "[UNK]", "the", "cat"]


def test_a_decoder_writes_its_first_subwords_and_a_checkpoint_brings_them(tiny_bert, tmp_path):
    module = MTMLMModule(tiny_bert, 1, vocabulary_size=3)
    module.set_vocabulary([90, 70, 80, 60])
    fit(module, module.collator()(PAIRS[:2]), 1).save_checkpoint(tmp_path / "last.ckpt")
    loaded = MTMLMModule.load_from_checkpoint(tmp_path / "last.ckpt")
    marks = [module.tokenizer.sep_token_id, module.tokenizer.unk_token_id]
    assert loaded.model.decoder.subwords.tolist() == [*marks, 90, 70, 80]


def test_without_a_vocabulary_a_decoder_writes_latin_script(tiny_bert):
    module = MTMLMModule(tiny_bert, 1)
    fit(module, module.collator()(PAIRS[:2]), 1)
    written = module.tokenizer.convert_ids_to_tokens(module.model.decoder.subwords.tolist())
    assert {"cat", "##s", "."} <= set(written)
    assert {"猫", "が", "[MASK]"}.isdisjoint(written)


def test_the_rate_rises_for_the_share_of_the_warmup_and_then_falls_to_nothing(tiny_bert):
    module = TLMModule(tiny_bert, Optimization(0.6, warmup=0.25))
    rates = []

    def note(trainer, module, optimizer):
        rates.append(optimizer.param_groups[0]["lr"])

    callback = LambdaCallback(on_before_optimizer_step=note)
    fit(module, module.collator()(PAIRS[:2]), 8, callbacks=callback)
    assert rates == pytest.approx([0, 0.3, 0.6, 0.5, 0.4, 0.3, 0.2, 0.1])


def test_only_matrices_decay_and_an_optimiser_gets_its_own_arguments(tiny_bert):
    settings = Optimization(weight_decay=0.3, class_path="SGD", init_args={"momentum": 0.7})
    module = TLMModule(tiny_bert, settings)
    (optimizer,) = fit(module, module.collator()(PAIRS[:2]), 1).optimizers
    found = {
        (weight.ndim, group["weight_decay"], group["momentum"])
        for group in optimizer.param_groups
        for weight in group["params"]
    }
    assert found == {(2, 0.3, 0.7), (1, 0.0, 0.7)}


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"learning_rate": -1}, "must not be negative"),
        ({"warmup": 500}, "from 0 to 1"),
        ({"effective_batch_size": 0}, "at least 1"),
        ({"first_adapted_layer": 2}, "need an optimizer.adapter_rank"),
        ({"int8": True}, "need an optimizer.adapter_rank"),
        ({"lr_scheduler": {"class_path": "StepLR", "interval": "batch"}}, "epoch or step"),
        ({"lr_scheduler": {"class_path": "StepsLR"}}, "Cannot import StepsLR"),
    ],
)
def test_impossible_settings_of_the_optimiser_are_refused_at_once(settings, cause):
    with pytest.raises(TaiyakuError, match=cause):
        Optimization(**settings)


@pytest.mark.parametrize("size", [{"decoder_layers": 0}, {"beam_size": 0}, {"decoder_width": 100}])
def test_an_impossible_decoder_is_refused(tiny_bert, size):
    with pytest.raises(TaiyakuError, match="Decoder sizes"):
        MTMLMModule(tiny_bert, **size)
