# Adapters on MiniLM's lower layers learn a teacher's links. taiyaku/alignment/fast.md makes taiyaku:fast-aligner with it.
seed_everything: 0
model:
  class_path: taiyaku.lightning_modules.aligner_training.AlignerTrainingModule
  init_args:
    encoder: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
    layer: 6
    associations: true
    dropout: 0.0
data:
  class_path: taiyaku.datamodules.links.TeacherLinksDataModule
  init_args:
    corpus: taiyaku:sample
    teacher: sentence-transformers/LaBSE
    held_out: 0.01
optimizer:
  adapter_rank: 64
  first_adapted_layer: 1
  int8: true
  learning_rate: 1.0e-3
  new_layer_learning_rate: 3.0e-3
  effective_batch_size: 8
  warmup: 0.04
  betas: [0.9, 0.98]
trainer:
  max_epochs: 2
