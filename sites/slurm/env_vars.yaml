# Set by `spack env activate`. Where the fabric is unusable, a launch fails instead of using TCP.
env_vars:
  set:
    OMPI_MCA_pml: ucx
    OMPI_MCA_btl: self,vader
    UCX_TLS: ^tcp
