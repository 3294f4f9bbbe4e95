# Japanese-to-English translation, trained jointly with masked language modelling on the Japanese.
# Settings: Umakoshi, Murawaki and Kurohashi, appendix D. Those marked "open" are not in the paper.
seed_everything: 0
model:
  class_path: taiyaku.lightning_modules.mt_mlm.MTMLMModule
  init_args:
    encoder: FacebookAI/xlm-roberta-large
    label_smoothing: 0.1
    dropout: 0.1
    decoder_layers: 6  # open
    decoder_width: null  # open; null is the encoder's
    vocabulary_size: 32000  # open
    mlm_weight: 1.0  # open
    frozen_share: 0.1  # open
data:
  class_path: taiyaku.datamodules.translation.TranslationDataModule
  init_args:
    corpus: taiyaku:sample
    ja_mask_ratio: 0.15
    max_tokens: 170
    batch_size: 8
optimizer:
  learning_rate: 5.0e-6
  new_layer_learning_rate: 5.0e-4  # open
  effective_batch_size: 500
  warmup: 0.1  # 5 of the 50 epochs
  weight_decay: 0.01
  betas: [0.9, 0.98]
  eps: 1.0e-6
trainer:
  max_epochs: 50
