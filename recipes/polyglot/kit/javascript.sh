need node npm
npm install --ignore-scripts --no-audit --no-fund --no-package-lock --cache "$HOME/npm"
mv node_modules "$kit"
rm -r "$HOME/npm"
