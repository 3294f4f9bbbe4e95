# The compact design, and adapters on XLM-R large. taiyaku/shipped/analyzer.md makes taiyaku:analyzer with it.
seed_everything: 0
model:
  class_path: taiyaku.lightning_modules.cohesion.CohesionModule
  init_args:
    encoder: FacebookAI/xlm-roberta-large
    design: compact
data:
  class_path: taiyaku.datamodules.cohesion.CohesionDataModule
  init_args:
    corpus: taiyaku:sample
    max_tokens: 288
    batch_size: 8
optimizer:
  adapter_rank: 16
  int8: true
  learning_rate: 4.0e-4
  new_layer_learning_rate: 7.0e-4
  effective_batch_size: 8
  warmup: 0.04
  betas: [0.9, 0.98]
trainer:
  max_epochs: 1
  gradient_clip_val: 1.0
