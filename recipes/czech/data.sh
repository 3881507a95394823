# shellcheck shell=bash
# The download and prepare stages for the Czech speech of Fish Fillets NG.

# list_lines SCRIPT: "ID TEXT TRANSLATION" rows, from dialogId(ID, FONT, ENGLISH) and dialogStr(TEXT).
list_lines() {
    LC_ALL=C awk '
        /^[ \t]*--/ { next }
        {
            for (rest = $0; match(rest, /dialog(Id|Str)|"([^"\\]|\\.)*"/);) {
                token = substr(rest, RSTART, RLENGTH)
                rest = substr(rest, RSTART + RLENGTH)
                if (token == "dialogId") count = 0
                if (token !~ /^"/) continue
                token = substr(token, 2, length(token) - 2)
                gsub(/\\\\/, "\001", token); gsub(/\\[nt]/, " ", token); gsub(/\\/, "", token)
                gsub(/\001/, "\\", token); gsub(/[ \t]+/, " ", token); gsub(/^ | $/, "", token)
                strings[++count] = token
                if (count == 4 && token ~ /[A-Za-z]/) print strings[1] "\t" token "\t" strings[3]
            }
        }' "$1"
}

# list_level PART NAME SOUNDS SCRIPT...: the rows of the lines that were recorded.
list_level() {
    local script id words
    for script in "${@:4}"; do
        while IFS=$'\t' read -r id words; do
            # The one line that is longer than Whisper's window.
            [ "$id" != bat-p-zhov1 ] || continue
            [ ! -f "$3/$id.ogg" ] || printf '%s\t%s\t%s\t%s\tcs\n' "$1" "$2-$id" "$3/$id.ogg" "$words"
        done < <(list_lines "$script")
    done
}

# Of each ten levels, one is for the test and one for validation. The jokes belong to no level.
list_parts() {
    local LC_ALL=C game=$1 script level number=0 jokes
    local -A parts=([0]=test [5]=valid)
    [[ -d $game/script && -n $(compgen -G "$game/sound/*/cs") ]] ||
        fail "$game lacks script/ or sound/LEVEL/cs/, so it is not the game's data with Czech speech"
    printf 'part\tid\taudio\ttext\ttranslation\tlanguage\n'
    for script in "$game"/script/*/dialogs_cs.lua; do
        level=${script%/*} level=${level##*/}
        list_level "${parts[$((number % 10))]:-train}" "$level" "$game/sound/$level/cs" \
            "${script%/*}"/*dialogs_cs.lua
        number=$((number + 1))
    done
    for jokes in black:blackjokes bore:borejokes border:border shout:border; do
        script=$game/script/share/${jokes%:*}_dialogs_cs.lua
        [ ! -f "$script" ] || list_level train "${jokes%:*}" "$game/sound/share/${jokes#*:}/cs" "$script"
    done
}

# join_lines MANIFEST WAV: a manifest of one row, whose recording is all the lines, 0.3 s apart.
join_lines() {
    local audio text texts='' inputs=() filters='' labels='' count=0
    command -v ffmpeg >/dev/null || fail "joining the lines needs ffmpeg; install it"
    while IFS=$'\t' read -r _ audio text _; do
        inputs+=(-i "file:$audio") texts+=" $text" labels+="[p$count]"
        filters+="[$count:a]aformat=r=16000:cl=mono,apad=pad_dur=0.3[p$count];"
        count=$((count + 1))
    done < <(tail -n +2 "$1")
    ffmpeg -nostdin -v error -y "${inputs[@]}" \
        -filter_complex "$filters${labels}concat=n=$count:v=0:a=1" "file:$2" || return
    printf 'id\taudio\ttext\njoined\t%s\t%s\n' "${2##*/}" "${texts# }"
}

# prepare_data CORPUS WORK: leaves train.tsv, valid.tsv, test.tsv and joined.tsv in WORK/data.
# CORPUS may be empty.
prepare_data() {
    local game=${1:-/usr/share/games/fillets-ng} data=$2/data
    if [ -z "$1" ] && [ ! -e "$data/parts.tsv" ] && [ ! -d "$game/sound/start/cs" ]; then
        unpack_packages "$2/corpus" fillets-ng-data fillets-ng-data-cs
        game=$2/corpus$game
    fi
    produce "$data/parts.tsv" list_parts "$(realpath -m -- "$game")"
    split_parts "$data"
    produce "$data/joined.tsv" join_lines "$data/test.tsv" "$data/joined.wav"
}
