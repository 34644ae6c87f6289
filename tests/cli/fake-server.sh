# shellcheck shell=bash
# The end of a script that plays a server with one entry point. What comes before it defines `cost`,
# which prints a call's time. That may use `calls`, `size` (the input file's name), `compare`
# and `take`.
declare -A limits
calls=0

# shellcheck disable=SC2317 # for `cost`
compare() {
    local reached=false
    (($2 < limits[$1])) || reached=true
    echo "Compared $1 <= $2: $reached."
    $reached
}

# shellcheck disable=SC2317 # for `cost`
take() {
    tile=${limits[$1]:-$2}
    echo "Took $1 = $tile (default $2)."
}

while echo '%%% OK' && read -r command first second _; do
    # shellcheck disable=SC2034 # for `cost`
    case $command in
    inputs | output) echo i32 ;;
    restore) size=$first ;;
    set_tuning_param) limits[$first]=$second ;;
    report) echo '{}' ;;
    call) calls=$((calls + 1)) && cost | sed 's/^[0-9]/runtime: &/' ;;
    esac
done
exit 0
