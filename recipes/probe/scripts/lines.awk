# Prints the first two lines of a list of six or more like items, and nothing of any other text.
{ fields = gsub(/[ \t,]+/, "&") }
NR <= 2 { first = first $0 "\n" }
NR > 1 && fields != before { uneven = 1 }
{ before = fields }
END { if (NR >= 6 && !uneven) printf "%s", first }
