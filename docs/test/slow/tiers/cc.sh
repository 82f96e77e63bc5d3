# Stands for cc, and logs to SPY_LOG. SPY_MODE says what becomes of a kernel: by default, one that logs its callers.
case "$*" in *-dM*)
  echo probed >>"$SPY_LOG"
  exec cc "$@"
esac
echo "compiled $$ in the group $(cut -d' ' -f5 /proc/$$/stat)" >>"$SPY_LOG"
case $SPY_MODE in
fail) echo "the disk is on fire" >&2 && exit 1 ;;
hang) exec sleep 100 ;;
garbage) for word; do case $word in *.so) echo garbage >"$word" ;; esac; done ;;
*) exec cc -Drun=kernel "$@" "$(dirname "$0")/spy.c" ;;
esac
