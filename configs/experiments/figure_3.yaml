# Figure 3 of Umakoshi, Murawaki and Kurohashi at full size. The ratios are our choice.
# Run with: --parallel-corpus YOMIURI --cohesion-corpus KWDLC KyotoCorpus
tasks: [baseline, tlm]
settings:
  data.en_mask_ratio: [0.15, 0.3, 0.45, 0.6, 0.75]
seeds: [0, 1, 2]
encoder: FacebookAI/xlm-roberta-large
overlays: [ddp]
