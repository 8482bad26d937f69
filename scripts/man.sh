#!/usr/bin/env bash
# Prints the man page: docs/collsim.1.in, with each command's own --help in place of @COMMANDS@.
#
#     scripts/man.sh COLLSIM TEMPLATE
set -euo pipefail
export LC_ALL=C
collsim=${1:?usage: $0 COLLSIM TEMPLATE}

# The options that every command has stand once, in the template.
describe() {
    # shellcheck disable=SC2086 # a command may be two words
    "$collsim" $1 --help | sed -e 's/\\/\\e/g' -e 's/-/\\-/g' | awk '
        /^Usage:/ { getline; sub(/^ +collsim /, ""); sub(/ \[OPTION[^]]*\]/, ""); print ".SS \"" $0 "\""; next }
        /^Example:/ { getline; sub(/^ +/, ""); print ".PP\nExample:\n.B " $0; next }
        /^[A-Za-z]+ Options:/ || /^ *$/ || /\\-\\-(help|set=|format=|db=|no\\-store)/ && /^  \\-/ { next }
        /^  \\-/ { sub(/^ +/, ""); at = index($0, "  "); rest = substr($0, at); sub(/^ +/, "", rest)
                   print ".TP\n.B " substr($0, 1, at - 1) "\n\\&" rest; next }
        { print "\\&" $0 "." }'
}

version=$("$collsim" --version)
while IFS= read -r line; do
    if [ "$line" != @COMMANDS@ ]; then
        printf '%s\n' "${line//@VERSION@/$version}"
        continue
    fi
    "$collsim" --help | sed -n '/^Example/q; s/^  \([a-z]*\( [a-z][a-z]*\)\{0,1\}\)  .*/\1/p' | while IFS= read -r command; do
        describe "$command"
    done
done <"${2:?usage: $0 COLLSIM TEMPLATE}"
