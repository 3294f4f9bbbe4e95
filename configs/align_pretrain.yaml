# The accurate design learns a teacher's links on unlabelled pairs. Give its model to align_finetune afterwards.
seed_everything: 0
model:
  class_path: taiyaku.lightning_modules.aligner_training.AlignerTrainingModule
  init_args:
    encoder: sentence-transformers/LaBSE
    layer: 8
    design: accurate
    dropout: 0.0
data:
  class_path: taiyaku.datamodules.links.TeacherLinksDataModule
  init_args:
    corpus: taiyaku:sample
    teacher: taiyaku:aligner
    max_pairs: 8000
    held_out: 0.0
    batch_size: 16
optimizer:
  learning_rate: 1.0e-4
  new_layer_learning_rate: 3.0e-3
  effective_batch_size: 8
  warmup: 0.05
  freeze_embeddings: true
trainer:
  max_epochs: 1
