# SimAlign as in Kondo, Kajiwara and Ninomiya, Table 1.
model:
  class_path: taiyaku.lightning_modules.aligner.AlignerModule
  init_args:
    encoder: google-bert/bert-base-multilingual-cased
    method: itermax
    layer: null  # two thirds of the way up: 8 of 12
data:
  class_path: taiyaku.datamodules.jparacrawl.JParaCrawlDataModule
  init_args:
    corpus: taiyaku:sample
