# A Slurm cluster on one machine. `iorig testbed up` drives this file, and it also works alone:
#
#   docker compose up --wait --scale worker=8
#   docker compose exec --user bench login srun --nodes 4 iorig-bench -o /scratch/file
#   docker compose down --volumes
#
# docs/how-to/testbed.md lists the settings.

x-node: &node
  image: ${IORIG_NODE_IMAGE:-iorig-node}
  # It is built here. Compose would first look for it in a registry.
  pull_policy: never
  init: true
  shm_size: 256m
  stop_grace_period: 3s
  working_dir: /home/bench
  environment:
    IORIG_UID: ${IORIG_UID:-1000}
    IORIG_GID: ${IORIG_GID:-1000}
    IORIG_CPUS: ${IORIG_CPUS:-4}
    IORIG_FILESYSTEM: ${IORIG_FILESYSTEM:-}
    IORIG_EMULATED: ${IORIG_EMULATED:-}
    IORIG_SHARED_HOST: "1"
    # Containers have no fabric, and probing for one slows every launch.
    OMPI_MCA_pml: ob1
    OMPI_MCA_btl: self,vader,tcp
    OMPI_MCA_osc: ^ucx
    # Copying straight between processes needs a capability that containers lack.
    OMPI_MCA_btl_vader_single_copy_mechanism: none
    OMPI_MCA_smsc: ^cma # The same for Open MPI 5.
    # The nodes share the host's cores, which Open MPI cannot know.
    OMPI_MCA_mpi_yield_when_idle: "1"
  labels:
    iorig.storage: ${IORIG_STORAGE:-volume}
    iorig.sources: ${IORIG_SOURCES:-}
    iorig.base: ${IORIG_BASE_IMAGE:-}
    iorig.release: ${IORIG_RELEASE:-}
    iorig.cpus: ${IORIG_CPUS:-4}
  volumes:
    - munge:/etc/munge
    - home:/home/bench
    - ${IORIG_SCRATCH:-scratch}:/scratch
  healthcheck:
    test: [CMD, testbed-node, healthy]
    interval: ${IORIG_HEALTH_INTERVAL:-10s}
    timeout: 2m
    retries: 6

# What Apptainer needs to run as an ordinary user. No capability is added. See docs/how-to/images.md.
x-apptainer-node: &apptainer-node
  <<: *node
  profiles: [apptainer]
  depends_on: [controller]
  security_opt:
    # Docker's own filter forbids user namespaces and mounts. iorig names apptainer-seccomp.json.
    - seccomp=${IORIG_SECCOMP:-unconfined}
    # Docker's AppArmor profile forbids mounts too, on hosts that have AppArmor.
    - apparmor=unconfined
  devices:
    # Mounts the image, which every rank would otherwise have to unpack.
    - /dev/fuse
  volumes:
    - munge:/etc/munge
    - home:/home/bench
    - ${IORIG_SCRATCH:-scratch}:/scratch
    - apptainer:/opt/apptainer

services:
  controller:
    <<: *node
    command: controller
    hostname: controller
    build:
      context: ..
      dockerfile: slurm-testbed/Dockerfile
      args:
        BASE_IMAGE: ${IORIG_BASE_IMAGE:-debian:bookworm-slim}

  login:
    <<: *node
    command: login
    hostname: login
    depends_on: [controller]

  worker:
    <<: *node
    command: worker
    depends_on: [controller]
    deploy:
      replicas: 4

  # These two are started by name, in place of the two above.
  apptainer-login:
    <<: *apptainer-node
    command: login
    hostname: login

  apptainer-worker:
    <<: *apptainer-node
    command: worker
    deploy:
      replicas: 4

volumes:
  apptainer:
  munge:
  home:
  scratch:
