# Bulk word alignment of Japanese and English with the shipped student, which is several times as fast as align.yaml.
model:
  class_path: taiyaku.lightning_modules.aligner.AlignerModule
  init_args:
    encoder: taiyaku:fast-aligner
data:
  class_path: taiyaku.datamodules.jparacrawl.JParaCrawlDataModule
  init_args:
    corpus: taiyaku:sample
