# CAModel: predicate-argument structures, bridging and coreference, trained jointly.
# Settings: Umakoshi, Murawaki and Kurohashi, appendix C.
seed_everything: 0
model:
  class_path: taiyaku.lightning_modules.cohesion.CohesionModule
  init_args:
    encoder: FacebookAI/xlm-roberta-large
data:
  class_path: taiyaku.datamodules.cohesion.CohesionDataModule
  init_args:
    corpus: taiyaku:sample
    max_tokens: 170
    batch_size: 8
optimizer:
  learning_rate: 5.0e-5
  new_layer_learning_rate: 1.0e-3  # not in the paper; null gives its single rate
  effective_batch_size: 8
  warmup: 0.1
  weight_decay: 0.01
  eps: 1.0e-8
trainer:
  max_epochs: 4
