# Train a small, shallow aligner on a teacher's links over unlabelled pairs.
# A fine-tuned teacher gives the better student: --data.teacher RUN/model
seed_everything: 0
model:
  class_path: taiyaku.lightning_modules.aligner_training.AlignerTrainingModule
  init_args:
    encoder: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
    layer: 4
    dropout: 0.0
data:
  class_path: taiyaku.datamodules.links.TeacherLinksDataModule
  init_args:
    corpus: taiyaku:sample
    teacher: sentence-transformers/LaBSE
    max_pairs: 10000
    held_out: 0.02
    batch_size: 16
optimizer:
  learning_rate: 3.0e-4
  new_layer_learning_rate: 3.0e-3
  effective_batch_size: 16
  warmup: 0.05
  freeze_embeddings: true
trainer:
  max_epochs: 2
