#!/usr/bin/env bash
# Installs the committed tree twice, from the `meson dist` archive and, without CUDA, from a clone. Each copy then has to
# do the main job in another folder, with its sources gone.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/setup.sh"

install_missing "${build_needs[@]}" git:program:git xz-utils:program:xz
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
unset COLLSIM_DATA COLLSIM_DB
cd "$scratch"

git clone --quiet "file://$root" clone
meson setup clone/build clone --prefix "$scratch/from clone" -Dtests=disabled -Dcuda=disabled >/dev/null
meson dist -C clone/build --no-tests >/dev/null
mkdir archive
tar -xf clone/build/meson-dist/collsim-*.tar.xz -C archive --strip-components 1
meson setup archive/build archive --prefix "$scratch/from-archive" -Dtests=disabled >/dev/null
for source in clone archive; do
    meson install -C "$source/build" >/dev/null
done
rm -rf clone archive
test ! -e "from clone/bin/collsim-bench"

for prefix in "$scratch/from clone" "$scratch/from-archive"; do
    cd "$(mktemp -d -p "$scratch")"
    "$prefix/bin/collsim" simulate llama3-8b --topology dgx-h100 --set topology.nodes=2 --schedule program,best --plot overlap.png >out
    "$prefix/bin/collsim" show last >again
    grep -q '^step time' out
    grep -q '^step time' again
    test -s overlap.png
    grep -q '^\.SS "calibrate fit' "$prefix/share/man/man1/collsim.1"
    test -s "$prefix/share/bash-completion/completions/collsim"
    test -s "$prefix/share/doc/collsim/docs/tutorial.md"
    test -z "$(find "$prefix" -name '*double*' -o -name '*test*')"
    echo "installed and ran: ${prefix##*/}, with $(cd "$prefix/bin" && echo *)"
done
