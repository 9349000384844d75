# For `--sdm conda`. starmesh.post-deploy.sh then installs the libraries that requirements.lock pins.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
