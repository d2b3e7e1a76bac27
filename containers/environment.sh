# shellcheck shell=sh disable=SC2034
# Read at every `apptainer exec`. The host's variables reach the image, which is how hints and PMIx
# work, except those that are set here: Apptainer drops an empty one, as it drops the host's PATH
# and LD_LIBRARY_PATH. APPTAINERENV_NAME sets any variable in spite of this file.
PYTHONHOME='' PYTHONPATH='' PYTHONSTARTUP='' VIRTUAL_ENV='' SPACK_ENV='' JUBE_INCLUDE_PATH=''
OPAL_PREFIX='' OPAL_LIBDIR='' OPAL_DATADIR='' OMPI_MCA_mca_base_component_path=''
PMIX_PREFIX='' PMIX_INSTALL_PREFIX='' PMIX_MCA_mca_base_component_path='' PRTE_PREFIX=''
HDF5_PLUGIN_PATH='' PDI_PLUGIN_PATH='' FI_PROVIDER_PATH='' UCX_MODULE_DIR=''
export PYTHONNOUSERSITE=1

# The host's language need not be installed here.
export LC_ALL=C.UTF-8

# A file, so that the host's PMIX_MCA_ variables still win.
export PMIX_MCA_mca_base_param_files=/opt/iorig/containers/pmix.conf
# Each rank may have a user namespace of its own, from which another's /proc/PID/fd is closed.
export UCX_POSIX_USE_PROC_LINK=n
