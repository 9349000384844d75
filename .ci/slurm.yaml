# The study that .ci/slurm submits. It has each stage of a study and a plug-in, and few jobs, since each waits in the queue.
output: results/slurm
schur:
  datasets:
    circles: {kind: circles, n: 500, k: 20, sigma: 20, assignment: sectors, runs: 3}
  sweeps:
    plug-in:
      dataset: circles
      n: [300, 500]
      methods: [local-sc, {use: "config.example:uniform", share: 0.8}]
