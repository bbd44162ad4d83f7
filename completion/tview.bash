# Completion in bash for measure, struct, db and tview. It needs no bash-completion package.
# Every word that it offers is read from the command's own --help, or from the database, so none can
# be out of date.

# Sets `words`, the line's words before the cursor, and `current`, the one at it. Unlike COMP_WORDS,
# these are not split at = and :.
_tview_split() {
    local rest=${COMP_LINE:0:COMP_POINT} word
    local pattern='^(([^[:space:]\"'\'']|\\.|"[^"]*"|'\''[^'\'']*'\'')*)[[:space:]]+'
    words=()
    while [[ $rest =~ $pattern ]]; do
        word=${BASH_REMATCH[1]} rest=${rest:${#BASH_REMATCH[0]}}
        [[ -z $word ]] || words+=("$word")
    done
    current=$rest
}

# Runs the command that is being completed.
_tview_run() {
    command "${words[0]/#\~\//$HOME/}" "$@" 2>/dev/null </dev/null
}

# Sets `help`, and `options` with a line for each: "-o --output= its description". The = says that
# it takes a value, and - stands for no short form. The description starts with the value's name.
_tview_read_help() {
    help=$(_tview_run "$@" --help)
    options=$(awk '
        function note(text, description,    short, name) {
            short = match(text, /^ *-[a-zA-Z],/) ? substr(text, RLENGTH - 2, 2) : "-"
            while (match(text, /--[a-z][a-z-]*(=[^] ,]+| [A-Z]+)?/)) {
                name = substr(text, RSTART, RLENGTH)
                text = substr(text, RSTART + RLENGTH)
                sub(/[= ]/, "= ", name)
                printf "\n%s %s %s", short, name, description
            }
        }
        /^Usage:/ { note($0); next }
        /^ +(-[a-zA-Z], )?--[a-z]/ {
            sub(/^ +/, "")
            gap = index($0 "  ", "  ")
            note(substr($0, 1, gap - 1), substr($0, gap))
            is_open = 1
            next
        }
        is_open && /^       / { printf " %s", $0; next }
        { is_open = 0 }' <<<"$help")
}

# Prints the line of `options` for the option $1, in its short or its long form.
_tview_option() {
    awk -v name="$1" '$1 == name || $2 == name || $2 == name "=" { print; exit }' \
        <<<"$options$unlisted"
}

# Prints the names in the first list of `help`: db's commands, the views, or the formats.
_tview_listed() {
    awk '/^  [a-z]/ { print $1; found = 1 } found && !NF { exit }' <<<"$help"
}

# Prints the values that a line of `options` lists, as "a|b" or as "a (why), b or c".
_tview_values() {
    sed -E -e 's/ \([^)]*\)//g' -e 's/ +/ /g' -e 't plain' -e ':plain' \
        -e 's/^[^=]*= ([a-z]+(\|[a-z]+)+).*/\1/' -e 't found' \
        -e 's/^[^=]*= [^ ]+ ([^:]*: )?([a-z-]+((,|,? or) [a-z-]+)*,? or [a-z-]+).*/\2/' -e 't found' \
        -e d -e ':found' -e 's/,? or |, |\|/ /g' <<<"$1"
}

_tview_collectors() {
    awk '/^ +-/ { inside = /--event/ }
        inside && match($0, /^ +[a-z]+((\[|[@:])[^ ]* |  )/) { sub(/[^a-z].*/, "", $1); print $1 }' <<<"$help"
}

# Prints the metrics of the first database on the line, or else of the default one, quoted as $1 is.
# Any other input would have to be built first. A name that needs more quoting is left out.
_tview_metrics() {
    local word line database=
    # shellcheck disable=SC2162 # backslashes quote here too
    read -a line <<<"$COMP_LINE"
    for word in "${line[@]:2}"; do
        word=${word/#\~\//$HOME/}
        [[ $database || ! -e $word ]] || database=$word
    done
    [[ -f ${database:=database}/manifest.xml ]] || return 0
    _tview_run info --format=json -- "$database" |
        sed -nE 's/^ *\{"name": "([[:alnum:] ()_:.,%+=@\/-]+)", .*/\1/p' |
        if [[ $1 == [\'\"]* ]]; then sed "s/^/${1:0:1}/"; else sed 's/[ ()]/\\&/g'; fi
}

# Keeps bash from offering the names of files where nothing else is offered.
_tview_no_files() {
    compopt +o default 2>/dev/null || true
}

# Offers those of the words in $2 that begin with $1. $3 may say what lies between the words.
_tview_offer() {
    local name names
    IFS=${3:-$' \n'} read -r -d '' -a names <<<"$2"
    for name in "${names[@]}"; do
        # bash replaces only `replaced`, which may start before $1 or within it.
        [[ $name != "$1"* ]] || COMPREPLY+=("$replaced${name:${#1}}")
    done
    [[ ${#COMPREPLY[@]} != 1 || ${COMPREPLY[0]} != *= ]] || compopt -o nospace 2>/dev/null
    return 0
}

# Completes $2, the value of the option with the line $1.
_tview_value() {
    [[ $1 =~ ^[^\ ]+\ [^\ ]+\ (FILE|DIR|OLD=NEW)\  || ($1 == *' --event= '* && $2 =~ ^[.~]|/) ]] ||
        _tview_no_files
    if [[ $1 == *' --metric= '* ]]; then
        _tview_offer "$2" "$(_tview_metrics "$2")" $'\n'
    elif [[ $1 == *' --event= '* && $2 == hwc*:* ]]; then
        local events=${2#*:}
        _tview_offer "${events##*,}" "$(_tview_run --list | awk '/^        [A-Za-z]/ { print $1 }')"
    elif [[ $1 == *' --event= '* ]]; then
        _tview_offer "$2" "$(_tview_collectors)"
    else
        _tview_offer "$2" "$(_tview_values "$1")"
    fi
}

# Completes an option or its value, from words[$1] on. Fails at any other word, and then leaves in
# `operand` the index of the first word that is neither, if there is one. $2 says that options end there.
_tview_options() {
    local i option pending='' has_ended=''
    operand=
    for ((i = $1; i < ${#words[@]}; i++)); do
        if [[ $pending ]]; then
            pending=
        elif [[ $has_ended || ${words[i]} != -?* ]]; then
            operand=${operand:-$i} has_ended=${has_ended:-${2-}}
        elif [[ ${words[i]} == -- ]]; then
            has_ended=yes
        elif [[ ${words[i]} != *=* ]]; then
            option=$(_tview_option "${words[i]}")
            [[ ! $option =~ ^[^\ ]+\ [^\ ]+= ]] || pending=$option
        fi
    done
    if [[ $pending ]]; then
        _tview_value "$pending" "$current"
    elif [[ $has_ended || $current != -* ]]; then
        return 1
    elif [[ $current == --*=* ]]; then
        _tview_value "$(_tview_option "${current%%=*}")" "${current#*=}"
    else
        _tview_no_files
        _tview_offer "$current" "$(awk '{ print $2 }' <<<"$options")"
    fi
}

_tview_measure() {
    local replaced=$2 words current help options operand unlisted=
    _tview_split
    _tview_read_help
    _tview_options 1 end && return
    # A path is left to the file names.
    [[ $operand || $current == */* ]] || mapfile -t COMPREPLY < <(compgen -c -- "$current" | sort -u)
}

_tview_db() {
    local replaced=$2 words current help options operand unlisted=
    _tview_split
    if [[ ${words[1]-} == diff ]]; then # which takes the options of a report without listing them
        _tview_read_help report
        unlisted=$options
    fi
    _tview_read_help "${words[@]:1:1}"
    if ((${#words[@]} == 1)); then
        _tview_no_files
        _tview_options 1 || _tview_offer "$current" "$(_tview_listed)"
    elif ! _tview_options 2 && [[ ! $operand && ${help%%$'\n'*} =~ \ \[?(VIEW|FORMAT) ]]; then
        [[ ${BASH_REMATCH[1]} == VIEW ]] || _tview_no_files
        _tview_offer "$current" "$(_tview_listed)"
    fi
}

_tview_struct() {
    local replaced=$2 words current help options operand unlisted=
    _tview_split
    _tview_read_help
    _tview_options 1
}

_tview_tview() {
    _tview_struct "$@"
}

complete -o default -F _tview_measure measure
complete -o default -F _tview_struct struct
complete -o default -F _tview_db db
complete -o default -F _tview_tview tview
