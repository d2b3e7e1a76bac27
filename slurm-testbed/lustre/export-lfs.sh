#!/bin/bash
# Copies this machine's lfs and lctl to FOLDER/bin, in a form that runs in any Linux container.
# The tools must match the kernel's Lustre, so no image can carry them.
set -euo pipefail

[ $# -eq 1 ] || {
    echo "usage: ${0##*/} FOLDER" >&2
    exit 2
}
folder=$1
PATH=$PATH:/usr/sbin:/sbin

for tool in lfs lctl; do
    program=$(command -v $tool) || {
        echo "${0##*/}: $tool is not installed. Install the Lustre client's tools." >&2
        exit 2
    }
    mkdir -p "$folder"/{bin,lib,libexec}
    # -u leaves alone what a running job may have mapped.
    cp -Lu "$program" "$folder/libexec/$tool"
    ldd "$program" | grep -o '/[^ ]*' | xargs cp -Lu -t "$folder/lib"
    loader=$(ldd "$program" | grep -o '/ld-linux[^ ]*')
    cat >"$folder/bin/$tool" <<END
#!/bin/sh
root=\$(dirname "\$(readlink -f "\$0")")/..
exec "\$root/lib$loader" --library-path "\$root/lib" "\$root/libexec/$tool" "\$@"
END
    chmod 755 "$folder/bin/$tool"
done

# glibc before 2.34 loads this at run time to look up a user's name, so ldd does not list it.
libc=$(ldd "$program" | grep -o '/[^ ]*/libc\.so[^ ]*')
[ ! -e "${libc%/*}/libnss_files.so.2" ] || cp -Lu "${libc%/*}/libnss_files.so.2" "$folder/lib"
