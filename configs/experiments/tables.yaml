# Tables 1 and 2 of Umakoshi, Murawaki and Kurohashi at full size, and a row for our own mask.
# The paper does not give its number of seeds.
# Run with: --parallel-corpus YOMIURI --cohesion-corpus KWDLC KyotoCorpus
tasks: [baseline, mlm, mt_mlm, tlm, tlm_pr, tlm_zero]
seeds: [0, 1, 2]
encoder: FacebookAI/xlm-roberta-large
overlays: [ddp]
