# A base for the node image that carries one of environments/, so that the cluster runs upstream IOR.
# It is a base and not a layer on top, so that editing iorig does not install the stack again.
#
#   docker build --file slurm-testbed/spack.Dockerfile --build-arg ENVIRONMENT=eocoe2 --tag iorig-eocoe2 .
#   iorig testbed up --base-image iorig-eocoe2
ARG BASE_IMAGE=debian:bookworm-slim
ARG SPACK_IMAGE=spack/ubuntu-noble:1.2.0
# An image that holds a mirror in /mnt. See docs/how-to/spack.md.
ARG MIRROR_IMAGE=no-mirror

# Only Spack itself is taken from this: the stack must be built against the nodes' C library.
FROM ${SPACK_IMAGE} AS spack


FROM ${BASE_IMAGE} AS no-mirror

FROM ${MIRROR_IMAGE} AS mirror


# Run with a mirror in /mnt and PUSH=yes, this stage adds binaries to it. A build cannot.
FROM ${BASE_IMAGE} AS tools
RUN apt-get update -qq \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
        bzip2 ca-certificates file g++ gcc gfortran git gnupg libc6-dev make patch python3 unzip \
        xz-utils zstd >/dev/null
COPY --from=spack /opt/spack /opt/spack
COPY . /opt/environment
WORKDIR /opt/environment
# A lock of the checkout's was made for another site, whose MPI may not span nodes.
RUN cp -R sites/testbed /opt/site && rm -f environments/*/spack.lock
ENV LINKING=rpath
ENTRYPOINT ["sh", "containers/install-spack.sh"]


FROM tools AS install
COPY --from=mirror /mnt /mnt
ARG ENVIRONMENT=eocoe2
# Spack's activation script replaces PATH, on which the nodes have programs of their own.
RUN sh containers/install-spack.sh "$ENVIRONMENT" \
    && sed -i -e '1i node_path=$PATH' -e '$a PATH=$PATH:$node_path' activate.sh


FROM ${BASE_IMAGE}
RUN apt-get update -qq \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
        ca-certificates libatomic1 libgfortran5 libgomp1 >/dev/null \
    && rm -rf /var/lib/apt/lists/*
COPY --from=install /opt/software /opt/software
COPY --from=install /opt/environment /opt/environment
