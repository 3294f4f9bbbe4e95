# Word alignment with the most accurate aligner that is shipped.
model:
  class_path: taiyaku.lightning_modules.aligner.AlignerModule
  init_args:
    encoder: taiyaku:aligner
    method: null  # its decoder, and pmi for other languages and encoders
    layer: null  # its own last layer; for other encoders, two thirds of the way up
data:
  class_path: taiyaku.datamodules.jparacrawl.JParaCrawlDataModule
  init_args:
    corpus: taiyaku:sample
