# Does parallel text help? Five tasks beside none, at a size that a CPU can run. docs/results/training.md has the command.
#
# The main measure is zero-anaphora F on KWDLC's test split, with a tenth of the labels. The main comparison is tlm_zero
# against the baseline, and a gain needs a 95% interval above zero. Every other difference is only a hint. The task with
# the best mean on KWDLC's validation split is then trained on all the labels, beside the baseline.
tasks: [baseline, mlm, mt_mlm, tlm, tlm_pr, tlm_zero]
seeds: [0, 1, 2]
encoder: FacebookAI/xlm-roberta-base
partly_labelled: [BSD]
label_shares:
  - share: 0.1
    options: {trainer.max_epochs: 5, trainer.check_val_every_n_epoch: 5}
  - share: 1
    tasks: [baseline, tlm_pr]
    options: {trainer.max_epochs: 1}
intermediate_options:
  optimizer.learning_rate: 3.0e-5
  optimizer.freeze_embeddings: true
  data.batch_size: 64
  trainer.max_steps: 400
  trainer.precision: 32-true
  trainer.limit_val_batches: 0
  trainer.limit_test_batches: 8
# Chunks differ in length. With these sizes, each task sends about 1,100 tokens a step through the encoder.
task_options:
  mlm: {optimizer.effective_batch_size: 62}
  # A new decoder needs more steps. In the first half it learns alone, which costs a third as much,
  # and the encoder's rate has fallen to that of the other tasks when the encoder joins in.
  mt_mlm:
    trainer.max_steps: 1050
    model.frozen_share: 0.5
    optimizer.effective_batch_size: 32
    optimizer.learning_rate: 5.4e-5
    optimizer.new_layer_learning_rate: 2.0e-3
    model.decoder_layers: 2
    model.decoder_width: 256
    model.vocabulary_size: 8000
  tlm: {optimizer.effective_batch_size: 32}
  tlm_pr: {optimizer.effective_batch_size: 32}
  tlm_zero: {optimizer.effective_batch_size: 28}
# The recipe of the shipped analysers, on a smaller encoder.
cohesion_options:
  model.design: compact
  optimizer.adapter_rank: 40
  optimizer.first_adapted_layer: 3
  optimizer.int8: true
  optimizer.learning_rate: 4.0e-4
  optimizer.new_layer_learning_rate: 7.0e-4
  optimizer.betas: [0.9, 0.98]
  trainer.gradient_clip_val: 1.0
  trainer.precision: 32-true
