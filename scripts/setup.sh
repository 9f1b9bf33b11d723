#!/bin/sh
# Installs what a fresh machine lacks: the packages, then each program named as an argument.
# It is a shell script because it runs before Bun may be there.
set -eu
cd "$(dirname "$0")/.."

if [ ! -x node_modules/.bin/bun ] || ! cmp -s bun.lock node_modules/.installed-lock; then
  version=$(sed -n 's/.*"bun": "\([0-9.]*\)".*/\1/p' package.json)
  if [ "$(node_modules/.bin/bun --version 2>/dev/null)" = "$version" ]; then installer=node_modules/.bin/bun
  elif [ "$(bun --version 2>/dev/null)" = "$version" ]; then installer=bun
  elif command -v npx >/dev/null; then installer="npx -y bun@$version"
  else installer="bun x bun@$version"
  fi
  $installer install --frozen-lockfile >&2
  cp bun.lock node_modules/.installed-lock
fi

apt_packages='' brew_packages=''
for program in "$@"; do
  if [ "$program" = agents ]; then
    # The other agents and GitHub's API description are large, and only the tests need them.
    node_modules/.bin/bun install --cwd test/agents --frozen-lockfile --ignore-scripts --silent >&2
    continue
  fi
  # Debian puts servers in /usr/sbin, which an ordinary user's PATH leaves out.
  if PATH="$PATH:/usr/sbin" command -v "$program" >/dev/null; then continue; fi
  case $program in
    ps) apt=procps brew='' ;;
    bwrap)
      if [ "$(uname)" != Linux ]; then continue; fi
      apt=bubblewrap brew='' ;;
    node) apt=nodejs brew=node ;;
    go) apt=golang-go brew=go ;;
    pytest) apt=python3-pytest brew=pytest ;;
    ssh-keygen) apt=openssh-client brew=openssh ;;
    chromium)
      if [ -d "/Applications/Google Chrome.app" ] || command -v google-chrome >/dev/null; then continue; fi
      if command -v chromium-headless-shell >/dev/null; then continue; fi
      apt=chromium brew=google-chrome
      # Debian has a build without the browser's own interface, which is smaller and takes less CPU.
      if grep -qsx ID=debian /etc/os-release; then apt=chromium-headless-shell; fi ;;
    *) apt=$program brew=$program ;;
  esac
  apt_packages="$apt_packages $apt" brew_packages="$brew_packages $brew"
done
[ -n "$apt_packages" ] || exit 0

if command -v apt-get >/dev/null; then
  install="apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends$apt_packages"
  echo "Installing:$apt_packages" >&2
  if [ "$(id -u)" = 0 ]; then sh -c "$install" >&2
  elif sudo -n true 2>/dev/null; then sudo sh -c "$install" >&2
  else
    echo "That needs root. Run this, then try again:" >&2
    echo "  sudo sh -c 'apt-get update && apt-get install -y$apt_packages'" >&2
    exit 1
  fi
elif command -v brew >/dev/null; then
  # shellcheck disable=SC2086
  brew install $brew_packages >&2
else
  echo "Install these with your package manager, then try again:$apt_packages" >&2
  exit 1
fi
