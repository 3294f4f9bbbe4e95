# Fine-tune an aligner on gold links: PREFIX.ja, PREFIX.en and PREFIX.align, named by --data.corpus PREFIX.
seed_everything: 0
model:
  class_path: taiyaku.lightning_modules.aligner_training.AlignerTrainingModule
  init_args:
    encoder: taiyaku:aligner
    design: accurate
data:
  class_path: taiyaku.datamodules.links.GoldLinksDataModule
  init_args:
    corpus: taiyaku:sample
    held_out: 0.1
optimizer:
  learning_rate: 1.0e-4
  new_layer_learning_rate: 3.0e-3
  effective_batch_size: 6
  warmup: 0.1
  freeze_embeddings: true
trainer:
  max_epochs: 6
  num_sanity_val_steps: -1  # the score before the first step
