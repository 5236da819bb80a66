# Sourced by ./run and ./test, with `requirements` naming a file. Makes .venv match that file.

if [ ! -x "$root/.venv/bin/pip" ]; then
  python=${PYTHON:-python3}
  if ! "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
    echo "Padscope needs Python 3.11 or newer. Set PYTHON to one." >&2
    exit 1
  fi
  "$python" -m venv "$root/.venv"
fi

# pip is told to compile nothing, since most of what it installs is never imported. Python has to
# keep what it compiles instead.
unset PYTHONDONTWRITEBYTECODE

wanted=$(cat "$root/requirements.txt" "$root/$requirements")
installed="$root/.venv/installed-$requirements"
if [ ! -f "$installed" ] || [ "$wanted" != "$(cat "$installed")" ]; then
  echo "Installing $requirements into .venv. This takes a minute or two." >&2
  "$root/.venv/bin/pip" install --quiet --disable-pip-version-check --no-compile \
    -r "$root/$requirements"
  echo "$wanted" > "$installed"
fi
