# The baseline and all four tasks with a small encoder, for a CPU.
# Run with: --parallel-corpus kyoto-wikipedia.tsv.xz --cohesion-corpus KWDLC
tasks: [baseline, mlm, mt_mlm, tlm, tlm_pr]
seeds: [0, 1]
encoder: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
overlays: [laptop]
intermediate_options:
  data.max_pairs: 20000
  trainer.limit_test_batches: 25
task_options:
  mt_mlm:
    model.decoder_layers: 2
    model.vocabulary_size: 8000
cohesion_options:
  trainer.limit_train_batches: 1.0
  trainer.limit_val_batches: 1.0
