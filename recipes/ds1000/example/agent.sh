# Stands in for an agent, and knows one answer.
if grep -q 'sum of each row' "$ORK_TASK"; then
	echo 'result = a.sum(axis=1)' >solution.py
fi
