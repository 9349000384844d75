# The study that `make paper` runs: the default one, with the authors' photo and Tables 2 and 3.
extends: config/default.yaml
output: results/paper

schur:
  datasets:
    sculpture: &sculpture
      kind: photo
      file: public:sculpture.jpg
      step: 4
      k: 37
      sigma: 5
      note: Sculpture is made from the authors' own photo.
    sculpture-1m:
      <<: *sculpture
      k: 400
      runs_per_job: 1
      reconstruction: true
      note: Sculpture-1M's settings are not published; k = 400 is a guess.
    sculpture-11m:
      <<: *sculpture
      step: 2
      k: 1000
      kernel: gaussian
      runs_per_job: 1
      reconstruction: true
      note: >-
        Sculpture-11M's settings are not published. Step 2, k = 1,000 and the paper's kernel are a
        guess, so these values are no evidence for or against the authors'.
    beach:
      kind: photo
      file: sklearn:china.jpg
      resize: [524, 88]
      k: 4000
      sigma: 5
      runs_per_job: 1
      reconstruction: true
      note: >-
        The authors' beach photo is not published. This is scikit-learn's china.jpg (by
        danielbuechele, CC BY 2.0) with Beach's settings, so these values are no evidence for or
        against the authors'.

  sweeps:
    appendix-sculpture: {dataset: sculpture, epsilon: [0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0]}
    kernels: {dataset: [circles, gaussians, sculpture]}
    table-2: &table
      dataset: beach
      methods: local-sc
      epsilon: [0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9]
      show: table
    table-3: {<<: *table, dataset: sculpture-11m}
    table-sculpture-1m: {<<: *table, dataset: sculpture-1m}
