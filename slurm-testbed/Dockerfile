# The one image of the cluster. Its command picks the role: controller, login or worker.
# Layers go from what seldom changes to what often does, so editing iorig rebuilds in seconds.
# The base is Debian 12 or 13.
ARG BASE_IMAGE=debian:bookworm-slim
# Debian 12 has no ADIOS2. `iorig testbed up` names an image made by scripts/conda-adios2.sh.
ARG ADIOS2_IMAGE=no-adios2

FROM ${BASE_IMAGE} AS runtime
# Slurm loads PMIx under the name that only the development package provides.
RUN . /etc/os-release && case $VERSION_ID in \
        12) libraries="libhdf5-openmpi-103-1 libpnetcdf0d" ;; \
        13) libraries="adduser adios2-mpi-bin libadios2-mpi-c-2.10 libhdf5-openmpi-310 libpnetcdf6" ;; \
        *) echo "The base must be Debian 12 or 13, and is $PRETTY_NAME." >&2; exit 1 ;; \
    esac \
    && apt-get update -qq \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
        $libraries jube libyaml-0-2 munge openmpi-bin procps python3 slurm-client slurmctld \
        slurmd >/dev/null \
    && rm -rf /var/lib/apt/lists/* /etc/munge/munge.key \
    && for folder in /usr/lib/*/pmix2/lib; do ln -s libpmix.so.2 "$folder/libpmix.so"; done


# A stage of its own, so that only a change of dependencies installs them again.
FROM runtime AS requirements
ARG REPORTING=true
COPY pyproject.toml slurm-testbed/node/requirements.py /tmp/
RUN python3 /tmp/requirements.py /tmp/pyproject.toml "$REPORTING" /tmp/python


FROM runtime AS no-adios2
RUN mkdir /adios2

FROM ${ADIOS2_IMAGE} AS adios2


FROM runtime AS build
RUN . /etc/os-release && { [ $VERSION_ID = 12 ] || adios2=libadios2-mpi-c-dev; } \
    && apt-get update -qq \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
        $adios2 cmake gcc libc6-dev libhdf5-openmpi-dev libopenmpi-dev libpnetcdf-dev libyaml-dev \
        make pkg-config python3-pip >/dev/null \
    && rm -rf /var/lib/apt/lists/*

# An environment in which /opt/iorig/src runs as the installed `iorig`.
COPY --from=requirements /tmp/python /tmp/python
RUN venv=/opt/iorig/.venv && python3 -m venv --without-pip $venv \
    && pip --python $venv/bin/python install --quiet --no-cache-dir --disable-pip-version-check \
        --cert /etc/ssl/certs/ca-certificates.crt --requirement /tmp/python/requirements.txt \
    && cp -R /tmp/python/packages/* $venv/lib/*/site-packages/ \
    && printf '#!%s\nfrom iorig.cli import main\nmain()\n' $venv/bin/python >$venv/bin/iorig \
    && chmod 755 $venv/bin/iorig

COPY --from=adios2 /adios2 /opt/adios2
COPY native /tmp/native
RUN cmake -S /tmp/native -B /tmp/build -DCMAKE_BUILD_TYPE=Release -DCMAKE_PREFIX_PATH=/opt/adios2 \
        -DCMAKE_INSTALL_PREFIX=/opt/iorig/.venv -DCMAKE_INSTALL_RPATH_USE_LINK_PATH=ON >/dev/null \
    && cmake --build /tmp/build --parallel 2 >/dev/null \
    && cmake --install /tmp/build --strip >/dev/null


FROM runtime AS node
# For node/limit-link.sh.
RUN apt-get update -qq \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends iproute2 >/dev/null \
    && rm -rf /var/lib/apt/lists/*
ENV PATH=/opt/iorig/.venv/bin:/opt/lustre-tools/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin \
    LANG=C.UTF-8
RUN install -d -m 1777 /scratch && install -d /home/bench && node=/opt/iorig/slurm-testbed/node \
    && ln -s $node/slurm.conf $node/mpi.conf /etc/slurm/ \
    && ln -s $node/profile.sh /etc/profile.d/testbed.sh \
    && ln -s $node/entrypoint.sh /usr/local/sbin/testbed-node
ENTRYPOINT ["testbed-node"]
COPY --from=adios2 /adios2 /opt/adios2
COPY --from=build /opt/iorig /opt/iorig
COPY . /opt/iorig
