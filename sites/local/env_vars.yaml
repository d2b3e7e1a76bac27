env_vars:
  set:
    # Shared memory only, so that a stack built for one machine cannot span nodes over TCP unnoticed.
    OMPI_MCA_btl: self,vader
