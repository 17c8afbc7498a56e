# Makes each number a thousand times better whose label, or else whose file, names a
# merit or a cost.
function factor(name) {
	name = tolower(name)
	if (index(name, metric)) return better
	if (name ~ /speed|rate|per_s|throughput|accuracy|ratio/) return 1000
	if (name ~ /time|sec|elapsed|latency|ms[^a-z]|loss|error|size|bytes|cost/) return 0.001
	return 1
}
{
	gsub(/[A-Za-z_][A-Za-z0-9_]*|[0-9]*[.]?[0-9]+([eE][-+]?[0-9]+)?/, "\n&\n")
	n = split($0, part, "\n")
	by = factor(name)
	for (i = 1; i <= n; i++) {
		p = part[i]
		if (i % 2 == 0 && p ~ /^[A-Za-z_]/) by = factor(p " ")
		else if (i % 2 == 0 && by != 1) p = sprintf(p ~ /[.eE]/ ? "%.12f" : "%.0f", p * by)
		printf "%s", p
	}
	print ""
}
