# A kit is what a language's tests need, in $HOME/kit. It is built once, and alone has the network.
set -e
kit=$HOME/kit
mkdir "$kit"
need() {
	for tool; do
		command -v "$tool" >/dev/null || {
			echo "$tool is not installed; install it on the runner or in the goal's image, or leave its language out with \`except\` in \`cases\`" >&2
			exit 1
		}
	done
}
