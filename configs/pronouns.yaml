# Projected zero pronouns: an English I, we or you labels the Japanese predicate that drops it.
# Its model is a start for cohesion.yaml. It has never seen "no argument", so it is no analyser by itself.
seed_everything: 0
model:
  class_path: taiyaku.lightning_modules.cohesion.CohesionModule
  init_args:
    encoder: FacebookAI/xlm-roberta-large
    patience: 0
data:
  class_path: taiyaku.datamodules.pronouns.ProjectedPronounsDataModule
  init_args:
    corpus: taiyaku:sample
optimizer:
  learning_rate: 2.0e-5
  new_layer_learning_rate: 1.0e-3
  effective_batch_size: 32
trainer:
  max_epochs: 1
