need java javac mvn
MAVEN_OPTS="-XX:TieredStopAtLevel=1" mvn --batch-mode --quiet -Dmaven.repo.local="$HOME/maven" dependency:copy-dependencies -DoutputDirectory="$kit/jars"
rm -rf "$HOME/maven" target
