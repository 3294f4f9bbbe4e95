# Projected zero pronouns as the intermediate task, beside the baseline and the paper's best task.
# Run with: --parallel-corpus DIALOGUE --cohesion-corpus KWDLC J-CRe3
tasks: [baseline, tlm_pr, pronouns]
seeds: [0, 1, 2]
encoder: FacebookAI/xlm-roberta-base
