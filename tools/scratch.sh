# shellcheck shell=bash
# Sourced by the tools/check-* scripts: a scratch directory, and builds that leave the checkout alone.
cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit
root=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export MAKEFLAGS=${MAKEFLAGS:--j$(getconf _NPROCESSORS_ONLN)}

# Runs a command, showing its output only if it fails.
quietly() {
  "$@" >"$scratch/log" 2>&1 || { cat "$scratch/log" && return 1; }
}

# install_variant NAME [MAKEVARS_LINE...] installs zipgm into the library $scratch/NAME.
install_variant() {
  local library=$scratch/$1
  shift
  mkdir "$library"
  printf '%s\n' "$@" >"$library.mk"
  if ! compgen -G "$scratch/zipgm_*.tar.gz" >/dev/null; then
    (cd "$scratch" && quietly R CMD build --no-build-vignettes "$root")
  fi
  R_MAKEVARS_USER=$library.mk quietly R CMD INSTALL --no-docs --no-test-load --no-byte-compile \
    -l "$library" "$scratch"/zipgm_*.tar.gz
}
