# A base for the node image that carries one of environments/, so that the cluster runs upstream IOR.
# It is a base and not a layer on top, so that editing iorig does not install the stack again.
#
#   docker build --file slurm-testbed/spack.Dockerfile --build-arg ENVIRONMENT=eocoe2 --tag iorig-eocoe2 .
#   iorig testbed up --base-image iorig-eocoe2
ARG BASE_IMAGE=debian:bookworm-slim
ARG SPACK_IMAGE=spack/ubuntu-noble:1.2.0

# Only Spack itself is taken from this: the stack must be built against the nodes' C library.
FROM ${SPACK_IMAGE} AS spack


FROM ${BASE_IMAGE} AS install
RUN apt-get update -qq \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
        bzip2 ca-certificates file g++ gcc gfortran git libc6-dev make patch python3 unzip xz-utils \
        zstd >/dev/null
COPY --from=spack /opt/spack /opt/spack
COPY . /opt/environment

ARG ENVIRONMENT=eocoe2
WORKDIR /opt/environment
# Spack's activation script replaces PATH, on which the nodes have programs of their own.
RUN spack=/opt/spack/bin/spack && folder="$PWD/environments/$ENVIRONMENT" \
    && $spack config --scope site add config:install_tree:root:/opt/software \
    && $spack --env-dir "$folder" install --fail-fast \
    && $spack env activate --sh "$folder" >/tmp/activate.sh \
    && { echo 'node_path=$PATH'; cat /tmp/activate.sh; echo 'PATH=$PATH:$node_path'; } >activate.sh \
    && chmod -R a+rX /opt/environment /opt/software


FROM ${BASE_IMAGE}
RUN apt-get update -qq \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
        ca-certificates libatomic1 libgfortran5 libgomp1 >/dev/null \
    && rm -rf /var/lib/apt/lists/*
COPY --from=install /opt/software /opt/software
COPY --from=install /opt/environment /opt/environment
