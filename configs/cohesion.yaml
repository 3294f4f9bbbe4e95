# CAModel: predicate-argument structures, bridging and coreference, trained jointly.
# Settings: Umakoshi, Murawaki and Kurohashi, appendix C.
seed_everything: 0
model:
  class_path: taiyaku.lightning_modules.cohesion.CohesionModule
  init_args:
    encoder: FacebookAI/xlm-roberta-large
    scorer_rate_factor: 20  # the paper has 1, with which the new layers learn slowly
data:
  class_path: taiyaku.datamodules.cohesion.CohesionDataModule
  init_args:
    corpus: taiyaku:sample
    max_tokens: 170
    batch_size: 8
optimizer:
  learning_rate: 5.0e-5
  effective_batch_size: 8
  warmup: 0.1
  weight_decay: 0.01
  eps: 1.0e-8
trainer:
  max_epochs: 4
