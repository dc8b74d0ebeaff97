# Prints a man page template with the line @HELP@ replaced by the --help text on standard input, so that
# options are described once.   PROGRAM --help | awk -v version=V -f from-help.awk - TEMPLATE

function roff(text) {
    gsub(/\\/, "\\\\e", text)
    gsub(/-/, "\\-", text)
    gsub(/'/, "\\(aq", text)
    return "\\&" text "\n"
}

function add(text) { help = help text }

NR != FNR {
    sub(/@VERSION@/, version)
    printf "%s", $0 == "@HELP@" ? help : $0 "\n"
    next
}

/^$/ { in_paragraph = 0; next }
/^[^ ].*:$/ { add(".SS " substr($0, 1, length($0) - 1) "\n"); next }
/^[^ ]/ { add((in_paragraph++ ? "" : ".PP\n") roff($0)); next }
/^   / { sub(/^ +/, ""); add(roff($0)); next }

# "  term   text", or a term alone.
{
    in_paragraph = 0
    sub(/^  /, "")
    term_length = match($0, /  +/) ? RSTART - 1 : length($0)
    text = substr($0, term_length + 1)
    sub(/^ +/, "", text)
    add(".TP\n.B " roff(substr($0, 1, term_length)) (text == "" ? "" : roff(text)))
}
