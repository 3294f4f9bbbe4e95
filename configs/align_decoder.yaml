# A link decoder for a frozen encoder. On KFTT's dev links, this makes the one that is shipped for LaBSE.
seed_everything: 0
model:
  class_path: taiyaku.lightning_modules.aligner_training.AlignerTrainingModule
  init_args:
    encoder: sentence-transformers/LaBSE
    freeze_encoder: true
    new_decoder: true
data:
  class_path: taiyaku.datamodules.links.GoldLinksDataModule
  init_args:
    corpus: taiyaku:sample
optimizer:
  learning_rate: 3.0e-3
  effective_batch_size: 2
  warmup: 0.05
  weight_decay: 0.05
trainer:
  max_epochs: 8
  enable_checkpointing: false
