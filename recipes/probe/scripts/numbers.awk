# Keeps the layout of an answer and its labels. Every number becomes `value`, every
# truth true, and every other word nonsense. With no number in it, it is `value` alone.
{
	gsub(/[A-Za-z_][A-Za-z0-9_ ]*"?[:=]|[A-Za-z_][A-Za-z0-9_]*|[-+]?[0-9]*[.]?[0-9]+([eE][-+]?[0-9]+)?/, "\n&\n")
	n = split($0, part, "\n")
	for (i = 1; i <= n; i++) {
		p = part[i]
		if (i % 2) gsub(/[^][{}",: \t]/, "", p)
		else if (p ~ /^[-+.0-9]/) { p = value; numbers++ }
		else if (p ~ /^(true|false|null)$/) p = "true"
		else if (p !~ /[:=]$/) p = "zqx"
		out[++parts] = p
	}
	out[++parts] = "\n"
}
END {
	if (!numbers) print value
	for (i = 1; numbers && i <= parts; i++) printf "%s", out[i]
}
