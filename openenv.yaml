spec_version: 1
name: threadkeep_memory
version: 2.0.0
description: Keep the smallest trustworthy memory of a conversation.
type: space
runtime: fastapi
app: server.app:app
port: 7860

validation:
  reward:
    range: [-1, 1]
    floor_margin: 0.5
    oracle_tolerance: 0.05
    variance_tolerance: 0
  resources:
    cpu: 1
    memory_mb: 1024
    disk_mb: 1024
    episode_timeout_s: 900
  capabilities:
    verifier:
      kind: reward_channel
  types:
    tags: [memory, conversation]
