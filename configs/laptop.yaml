# Overlay: a small encoder and a short schedule, for a CPU. Give it as a second --config.
model:
  init_args:
    encoder: distilbert/distilbert-base-multilingual-cased
optimizer:
  learning_rate: 1.0e-4
  effective_batch_size: 8
  freeze_embeddings: true
trainer:
  max_epochs: 3
  limit_train_batches: 150
  limit_val_batches: 25
