# Two pipeline stages of 8 data-parallel ranks each, and three micro-batches, forward only. Kernels have given times.
kind: graph
mesh: {pp: 2, dp: 8}
ops:
  - {id: a0, op: compute, time: 4 ms, size: 128 MiB, ranks: &first [0..7]}
  - {op: send, inputs: [a0], group: pp, peer: 1, ranks: *first}
  - {id: a1, op: compute, time: 4 ms, size: 128 MiB, ranks: *first}
  - {op: send, inputs: [a1], group: pp, peer: 1, ranks: *first}
  - {id: a2, op: compute, time: 4 ms, size: 128 MiB, ranks: *first}
  - {op: send, inputs: [a2], group: pp, peer: 1, ranks: *first}
  - {id: in0, op: recv, size: 128 MiB, group: pp, peer: 0, ranks: &second [8..15]}
  - {id: b0, op: compute, inputs: [in0], time: 6 ms, ranks: *second}
  - {id: in1, op: recv, size: 128 MiB, group: pp, peer: 0, ranks: *second}
  - {id: b1, op: compute, inputs: [in1], time: 6 ms, ranks: *second}
  - {id: in2, op: recv, size: 128 MiB, group: pp, peer: 0, ranks: *second}
  - {id: b2, op: compute, inputs: [in2], time: 6 ms, ranks: *second}
  - {id: loss, op: all_reduce, inputs: [b0, b1, b2], group: dp, size: 4, ranks: *second}
