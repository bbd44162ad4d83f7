# Gives the commands in a man page their installed names. `pairs` is "OLD NEW OLD NEW ...".
# In prose "measure" is also a verb and "tview" a folder, so only what is set as a command changes.

BEGIN {
    count = split(pairs, words, " ")
    for (i = 1; i < count; i += 2) {
        new_name[words[i]] = words[i + 1]
        gsub(/-/, "\\-", new_name[words[i]])
        title[toupper(words[i])] = toupper(words[i + 1])
    }
}

# Renames each word of `text` that follows `before` and is followed by `after`.
function rename(text, before, after,    done, word) {
    while (match(text, /\\f[BIRP]|[a-z]+/)) {
        done = done substr(text, 1, RSTART - 1)
        word = substr(text, RSTART, RLENGTH)
        text = substr(text, RSTART + RLENGTH)
        done = done (word in new_name && done ~ before && text ~ after ? new_name[word] : word)
    }
    return done text
}

/^\.(TH|Dt) / && $2 in title { $2 = title[$2] }
/^\.(nf|EX|Bd -literal)/ { in_example = 1 }
/^\.(fi|EE|Ed)/ { in_example = 0 }

in_example || /^\.(Dl|B|BR|BI|SS|Ss|Nm|Sy|Ic|Xr) / {
    print rename($0, "(^|[ \"(]|\\\\fB)$", "^($|[ \"]|\\\\f)")
    next
}
{ print rename(rename($0, "\\\\fB$", "^( |\\\\f)"), "^$", "^ \\\\- ") }
