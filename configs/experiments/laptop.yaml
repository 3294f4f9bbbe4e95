# The baseline and all four tasks with a small encoder, for a CPU.
# Run with: --parallel-corpus kyoto-wikipedia.tsv.xz --cohesion-corpus KWDLC
tasks: [baseline, mlm, mt_mlm, tlm, tlm_pr]
seeds: [0]
encoder: distilbert/distilbert-base-multilingual-cased
overlays: [laptop]
intermediate_options:
  data.max_pairs: 4000
  trainer.max_epochs: 1
  trainer.limit_train_batches: 64
  trainer.limit_val_batches: 0
  trainer.limit_test_batches: 8
task_options:
  mt_mlm:
    model.decoder_layers: 2
    model.decoder_width: 256
    model.vocabulary_size: 8000
cohesion_options:
  trainer.max_epochs: 1
  trainer.limit_train_batches: 320
  trainer.limit_val_batches: 0
