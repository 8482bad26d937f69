# The forward pass of a Llama 3 8B block, tensor- and sequence-parallel over 8 GPUs, written with placements only:
# collsim works out the collectives. The first weights of each half are split by column and the last by row, as in
# Megatron. Try another split with --set 'tensors.w_down.placements=[S1]'.
kind: graph
mesh: {tp: 8}
tensors:
  x: {shape: [8192, 4096], placements: [S0]}
  norm1: {shape: [4096], placements: [R]}
  norm2: {shape: [4096], placements: [R]}
  wq: {shape: [4096, 4096], placements: [S1]}
  wk: {shape: [4096, 1024], placements: [S1]}
  wv: {shape: [4096, 1024], placements: [S1]}
  wo: {shape: [4096, 4096], placements: [S0]}
  w_gate: {shape: [4096, 14336], placements: [S1]}
  w_up: {shape: [4096, 14336], placements: [S1]}
  w_down: {shape: [14336, 4096], placements: [S0]}
ops:
  - {id: n1, op: rms_norm, inputs: [x, norm1]}
  - {id: n1_all, op: redistribute, inputs: [n1], placements: [R]}
  - {id: q, op: mm, inputs: [n1_all, wq]}
  - {id: k, op: mm, inputs: [n1_all, wk]}
  - {id: v, op: mm, inputs: [n1_all, wv]}
  - {id: q3, op: view, inputs: [q], size: [8192, 32, 128]}
  - {id: k3, op: view, inputs: [k], size: [8192, 8, 128]}
  - {id: v3, op: view, inputs: [v], size: [8192, 8, 128]}
  - {id: q_heads, op: transpose, inputs: [q3]}
  - {id: k_heads, op: transpose, inputs: [k3]}
  - {id: v_heads, op: transpose, inputs: [v3]}
  - {id: a_heads, op: attention, inputs: [q_heads, k_heads, v_heads], is_causal: true}
  - {id: a3, op: transpose, inputs: [a_heads]}
  - {id: a, op: reshape, inputs: [a3], size: [8192, 4096]}
  - {id: o, op: mm, inputs: [a, wo]}
  - {id: h, op: add, inputs: [x, o]}
  - {id: n2, op: rms_norm, inputs: [h, norm2]}
  - {id: n2_all, op: redistribute, inputs: [n2], placements: [R]}
  - {id: gate, op: mm, inputs: [n2_all, w_gate]}
  - {id: up, op: mm, inputs: [n2_all, w_up]}
  - {id: gated, op: silu, inputs: [gate]}
  - {id: act, op: mul, inputs: [gated, up]}
  - {id: down, op: mm, inputs: [act, w_down]}
  - {id: y, op: add, inputs: [h, down]}
outputs: [y]
