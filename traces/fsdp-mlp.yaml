# Four MLP layers under FSDP, forward and backward, with each collective just before its first use, as a compiler
# without reordering leaves it. Each rank holds a 32nd of every weight, and 8,192 tokens.
kind: graph
mesh: {dp: 32}
tensors:
  x0: {shape: [8192, 8192], dtype: bf16}
  up0: {shape: [256, 28672], dtype: bf16}
  down0: {shape: [896, 8192], dtype: bf16}
  up1: {shape: [256, 28672], dtype: bf16}
  down1: {shape: [896, 8192], dtype: bf16}
  up2: {shape: [256, 28672], dtype: bf16}
  down2: {shape: [896, 8192], dtype: bf16}
  up3: {shape: [256, 28672], dtype: bf16}
  down3: {shape: [896, 8192], dtype: bf16}
ops:
  # layer 0, forward
  - {id: gather_up0, op: all_gather, inputs: [up0], group: dp}
  - {id: h0, op: mm, inputs: [x0, gather_up0]}
  - {id: act0, op: silu, inputs: [h0]}
  - {id: gather_down0, op: all_gather, inputs: [down0], group: dp}
  - {id: x1, op: mm, inputs: [act0, gather_down0]}
  # layer 1, forward
  - {id: gather_up1, op: all_gather, inputs: [up1], group: dp}
  - {id: h1, op: mm, inputs: [x1, gather_up1]}
  - {id: act1, op: silu, inputs: [h1]}
  - {id: gather_down1, op: all_gather, inputs: [down1], group: dp}
  - {id: x2, op: mm, inputs: [act1, gather_down1]}
  # layer 2, forward
  - {id: gather_up2, op: all_gather, inputs: [up2], group: dp}
  - {id: h2, op: mm, inputs: [x2, gather_up2]}
  - {id: act2, op: silu, inputs: [h2]}
  - {id: gather_down2, op: all_gather, inputs: [down2], group: dp}
  - {id: x3, op: mm, inputs: [act2, gather_down2]}
  # layer 3, forward
  - {id: gather_up3, op: all_gather, inputs: [up3], group: dp}
  - {id: h3, op: mm, inputs: [x3, gather_up3]}
  - {id: act3, op: silu, inputs: [h3]}
  - {id: gather_down3, op: all_gather, inputs: [down3], group: dp}
  - {id: x4, op: mm, inputs: [act3, gather_down3]}
  # the loss
  - {id: dx4, op: mul, inputs: [x4], value: 2}
  # layer 3, backward
  - {id: act3_t, op: t, inputs: [act3]}
  - {id: ddown3, op: mm, inputs: [act3_t, dx4]}
  - {id: scatter_down3, op: reduce_scatter, inputs: [ddown3], group: dp}
  - {id: grad_down3, op: wait, inputs: [scatter_down3]}
  - {id: regather_down3, op: all_gather, inputs: [down3], group: dp}
  - {id: down3_t, op: t, inputs: [regather_down3]}
  - {id: dact3, op: mm, inputs: [dx4, down3_t]}
  - {id: dh3, op: silu_backward, inputs: [dact3, h3]}
  - {id: x3_t, op: t, inputs: [x3]}
  - {id: dup3, op: mm, inputs: [x3_t, dh3]}
  - {id: scatter_up3, op: reduce_scatter, inputs: [dup3], group: dp}
  - {id: grad_up3, op: wait, inputs: [scatter_up3]}
  - {id: regather_up3, op: all_gather, inputs: [up3], group: dp}
  - {id: up3_t, op: t, inputs: [regather_up3]}
  - {id: dx3, op: mm, inputs: [dh3, up3_t]}
  # layer 2, backward
  - {id: act2_t, op: t, inputs: [act2]}
  - {id: ddown2, op: mm, inputs: [act2_t, dx3]}
  - {id: scatter_down2, op: reduce_scatter, inputs: [ddown2], group: dp}
  - {id: grad_down2, op: wait, inputs: [scatter_down2]}
  - {id: regather_down2, op: all_gather, inputs: [down2], group: dp}
  - {id: down2_t, op: t, inputs: [regather_down2]}
  - {id: dact2, op: mm, inputs: [dx3, down2_t]}
  - {id: dh2, op: silu_backward, inputs: [dact2, h2]}
  - {id: x2_t, op: t, inputs: [x2]}
  - {id: dup2, op: mm, inputs: [x2_t, dh2]}
  - {id: scatter_up2, op: reduce_scatter, inputs: [dup2], group: dp}
  - {id: grad_up2, op: wait, inputs: [scatter_up2]}
  - {id: regather_up2, op: all_gather, inputs: [up2], group: dp}
  - {id: up2_t, op: t, inputs: [regather_up2]}
  - {id: dx2, op: mm, inputs: [dh2, up2_t]}
  # layer 1, backward
  - {id: act1_t, op: t, inputs: [act1]}
  - {id: ddown1, op: mm, inputs: [act1_t, dx2]}
  - {id: scatter_down1, op: reduce_scatter, inputs: [ddown1], group: dp}
  - {id: grad_down1, op: wait, inputs: [scatter_down1]}
  - {id: regather_down1, op: all_gather, inputs: [down1], group: dp}
  - {id: down1_t, op: t, inputs: [regather_down1]}
  - {id: dact1, op: mm, inputs: [dx2, down1_t]}
  - {id: dh1, op: silu_backward, inputs: [dact1, h1]}
  - {id: x1_t, op: t, inputs: [x1]}
  - {id: dup1, op: mm, inputs: [x1_t, dh1]}
  - {id: scatter_up1, op: reduce_scatter, inputs: [dup1], group: dp}
  - {id: grad_up1, op: wait, inputs: [scatter_up1]}
  - {id: regather_up1, op: all_gather, inputs: [up1], group: dp}
  - {id: up1_t, op: t, inputs: [regather_up1]}
  - {id: dx1, op: mm, inputs: [dh1, up1_t]}
  # layer 0, backward
  - {id: act0_t, op: t, inputs: [act0]}
  - {id: ddown0, op: mm, inputs: [act0_t, dx1]}
  - {id: scatter_down0, op: reduce_scatter, inputs: [ddown0], group: dp}
  - {id: grad_down0, op: wait, inputs: [scatter_down0]}
  - {id: regather_down0, op: all_gather, inputs: [down0], group: dp}
  - {id: down0_t, op: t, inputs: [regather_down0]}
  - {id: dact0, op: mm, inputs: [dx1, down0_t]}
  - {id: dh0, op: silu_backward, inputs: [dact0, h0]}
  - {id: x0_t, op: t, inputs: [x0]}
  - {id: dup0, op: mm, inputs: [x0_t, dh0]}
  - {id: scatter_up0, op: reduce_scatter, inputs: [dup0], group: dp}
  - {id: grad_up0, op: wait, inputs: [scatter_up0]}
