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

# Without setuid, each rank has a user namespace of its own, and may open neither another's
# /proc/PID/fd nor its memory. Only the first namespace maps every user.
export UCX_POSIX_USE_PROC_LINK=n
if [ -r /proc/self/uid_map ] && read -r _ _ iorig_users </proc/self/uid_map &&
    [ "$iorig_users" != 4294967295 ]; then
    # These would abort at the first large message. UCX_TLS stays the site's.
    export UCX_MODULES='^cma' FI_SHM_DISABLE_CMA=1 PSM2_KASSIST_MODE=none PSM3_KASSIST_MODE=none
fi
unset iorig_users
