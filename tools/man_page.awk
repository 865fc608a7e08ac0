# Turns cli/help/topics.txt, given twice, into the man page. The first pass collects the names of the shared options,
# so that each subcommand can list them, and the page explains them only once.

function escaped(text) {
  gsub(/\\/, "\\e", text)
  gsub(/-/, "\\-", text)
  gsub(/'/, "\\(aq", text)
  return "\\&" text
}

# Ends the block that the lines so far belong to, if the next line is of another kind.
function enter(kind) {
  if (kind == block) return
  if (block == "usage" || block == "example") print ".fi"
  if (block == "example") print ".RE"
  if (kind == "shared") print ".PP\nIt takes these common options:"
  if (kind == "prose" || kind == "usage") print ".PP"
  if (kind == "example") print ".PP\n.RS 4"
  if (kind == "usage" || kind == "example") print ".nf"
  block = kind
}

function print_shared(group,    names, count, i) {
  count = split(shared[group], names, " ")
  for (i = 1; i <= count; i++) {
    if (names[i] ~ /^@/) print_shared(names[i])
    else print "\\fB" escaped(names[i]) "\\fR"
  }
}

BEGIN {
  print ".TH PERFSQL 1 \"\" \"perfsql " version "\"\n.nh\n.ad l"
  print ".SH NAME\nperfsql \\- answer questions about Linux perf recordings, with subcommands or SQL"
}

/^== / { topic = $2 }

NR == FNR {
  for (i = 1; /^(  -|@)/ && $i ~ /^[-@]/; i++) {
    name = $i
    sub(/[,=].*/, "", name)
    shared[topic] = shared[topic] " " name
  }
  next
}

/^== / {
  enter("")
  if (topic == "perfsql") print ".SH DESCRIPTION"
  else if (topic == "sql") print ".SH YOUR OWN SQL"
  else if (topic !~ /^@/) print (subcommands++ ? "" : ".SH SUBCOMMANDS\n") ".SS " topic
  else if (!groups++) print ".SH COMMON OPTIONS"
  next
}

/^@/ {
  if (topic !~ /^@/) {
    enter("shared")
    print_shared($1)
  }
  next
}

/^$/ { enter(""); next }

/^usage: / || (block == "usage" && /^ /) { enter("usage"); print "\\fB" escaped(substr($0, 8)) "\\fR"; next }

/^  [^ ]/ {
  enter("list")
  split(substr($0, 3), parts, /   */)
  print ".TP\n\\fB" escaped(parts[1]) "\\fR"
  if (parts[2] != "") print escaped(parts[2])
  next
}

/^ / {
  if (block != "list") enter("example")
  sub(/^ */, "")
  print escaped($0)
  next
}

{ enter("prose"); print escaped($0) }

END { print ".SH SEE ALSO\n.BR perf\\-record (1),\n.BR sqlite3 (1)" }
