# Overlay: every GPU of the node. Give it as a second --config.
# For several nodes add --trainer.num_nodes N; for processes on a CPU add --trainer.devices N.
trainer:
  strategy: ddp
  devices: auto
