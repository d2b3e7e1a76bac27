packages:
  openmpi:
    require: ["@=5.0.10"]
