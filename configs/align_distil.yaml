# The aligner of align_fast goes on learning, from a teacher's links over unlabelled pairs.
# An aligner that you fine-tuned can be the teacher: --data.teacher RUN/model
seed_everything: 0
model:
  class_path: taiyaku.lightning_modules.aligner_training.AlignerTrainingModule
  init_args:
    encoder: taiyaku:fast-aligner
    layer: 3
    design: bulk
    associations: true
    dropout: 0.0
    encoder_dropout: false
data:
  class_path: taiyaku.datamodules.links.TeacherLinksDataModule
  init_args:
    corpus: taiyaku:sample
    teacher: taiyaku:aligner
    max_pairs: 10000
    held_out: 0.02
    batch_size: 16
optimizer:
  adapter_rank: 128
  learning_rate: 1.0e-3
  new_layer_learning_rate: 3.0e-3
  effective_batch_size: 16
  warmup: 0.04
  betas: [0.9, 0.98]
trainer:
  max_epochs: 2
  num_sanity_val_steps: -1
