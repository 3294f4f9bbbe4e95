# Translation language modelling, with the English pronouns that Japanese leaves out masked first.
# The mask is ours. The other settings are from Umakoshi, Murawaki and Kurohashi, appendix E.
seed_everything: 0
model:
  class_path: taiyaku.lightning_modules.tlm.TLMModule
  init_args:
    encoder: FacebookAI/xlm-roberta-large
data:
  class_path: taiyaku.datamodules.yomiuri.YomiuriDataModule
  init_args:
    corpus: taiyaku:sample
    task: tlm
    masking:
      class_path: taiyaku.transfer.zero_masking.ZeroPronounsFirst
      init_args:
        preference: 4.0  # how many times as often a chunk with such a pronoun is drawn
    ja_mask_ratio: 0.15
    en_mask_ratio: 0.15
    max_tokens: 170
    batch_size: 8  # on one device at a time, for a 24 GB GPU
optimizer:
  learning_rate: 5.0e-6
  effective_batch_size: 128
  warmup: 0.1  # 2 of the 20 epochs
  weight_decay: 0.01
  betas: [0.9, 0.999]
  eps: 1.0e-8
trainer:
  max_epochs: 20
