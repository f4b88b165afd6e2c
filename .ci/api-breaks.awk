# Takes a released and a current API listing, and prints each change that breaks a caller or an
# implementer: a line that is gone or altered, or a new abstract method on a type that users implement.
BEGIN {
  split("Approval Conversation Event Hold McpServer Turn TurnRunner TypedTurn" \
    " spi.Out spi.Probes spi.Request spi.Verdict", names, " ")
  for (i in names) onlyOurs["dev.agentcli." names[i]] = 1
}

# A type is one fact, and each of its supertypes another, so that gaining one breaks nothing.
function header(   text, parts, count, i) {
  match($0, /(module|class|interface) [^ <]+/)
  type = substr($0, RSTART, RLENGTH)
  sub(/.* /, "", type)
  text = $0
  # Within type parameters these words and commas separate nothing.
  while (match(text, /<[^<>]*>/)) {
    parts[1] = substr(text, RSTART + 1, RLENGTH - 2)
    gsub(/,/, ";", parts[1])
    gsub(/ /, "_", parts[1])
    text = substr(text, 1, RSTART - 1) "[" parts[1] "]" substr(text, RSTART + RLENGTH)
  }
  count = split(text, parts, / extends | implements |,/)
  fact(parts[1])
  for (i = 2; i <= count; i++) {
    fact("is a " parts[i])
    if (FNR != NR) supertypes[type] = supertypes[type] " " parts[i]
  }
  if (FNR == NR) releasedType[type] = 1
}

function fact(text) {
  if (FNR == NR) released[type ": " text] = 1
  else {
    current[type ": " text] = 1
    # Ceasing to be final breaks nothing.
    if (sub(/^public /, "public final ", text)) current[type ": " text] = 1
  }
}

/^[^ ]/ { header() }
/^  / {
  member = substr($0, 3)
  abstract = sub(/ abstract /, " ", member)
  sub(/ default /, " ", member)
  fact(member)
  if (abstract && FNR == NR) wasAbstract[type ": " member] = 1
  else if (abstract && type in releasedType && !(type in onlyOurs) && !((type ": " member) in wasAbstract))
    print "now abstract in " type ": " member
}

# A member that has moved to a direct supertype is still there.
function inherited(line,   colon, names, i) {
  colon = index(line, ": ")
  split(supertypes[substr(line, 1, colon - 1)], names, " ")
  for (i in names) if ((names[i] substr(line, colon)) in current) return 1
  return 0
}

END { for (line in released) if (!(line in current) && !inherited(line)) print "gone from " line }
