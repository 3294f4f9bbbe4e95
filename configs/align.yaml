# Bulk word alignment with the best general setting.
model:
  class_path: taiyaku.lightning_modules.aligner.AlignerModule
  init_args:
    encoder: sentence-transformers/LaBSE
    method: null  # the decoder that is shipped for LaBSE, and pmi for other languages and encoders
    layer: null  # two thirds of the way up: 8 of 12
data:
  class_path: taiyaku.datamodules.jparacrawl.JParaCrawlDataModule
  init_args:
    corpus: taiyaku:sample
