quick="-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
mkdir ../classes
find src -name '*.java' -type f >../sources
javac $(printf -- '-J%s ' $quick) -encoding UTF-8 -proc:none -nowarn -cp "$kit/jars/*" -d ../classes @../sources "$here/OrkDriver.java"
echo "$token" | java $quick -ea -Dfile.encoding=UTF-8 -cp "$kit/jars/*:../classes:src/main/resources:src/test/resources" OrkDriver ../classes
reached "^$token$"
