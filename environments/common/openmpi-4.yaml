packages:
  openmpi:
    require: ["@=4.1.8"]
