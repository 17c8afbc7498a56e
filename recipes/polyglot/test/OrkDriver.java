import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.Set;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;
import org.junit.platform.launcher.listeners.SummaryGeneratingListener;

/** Runs a folder's JUnit tests, the disabled too, and repeats its first line of input if all passed. */
public final class OrkDriver {
    public static void main(String[] args) throws Exception {
        String token = new BufferedReader(new InputStreamReader(System.in)).readLine();
        PrintStream out = System.out;
        var request = LauncherDiscoveryRequestBuilder.request()
                .selectors(DiscoverySelectors.selectClasspathRoots(Set.of(Path.of(args[0]))))
                .configurationParameter("junit.jupiter.conditions.deactivate", "org.junit.*DisabledCondition")
                .build();
        var listener = new SummaryGeneratingListener();
        LauncherFactory.create().execute(request, listener);
        var summary = listener.getSummary();
        summary.printFailuresTo(new PrintWriter(out), 2);
        long found = summary.getTestsFoundCount();
        out.printf("%d of %d tests passed%n", summary.getTestsSucceededCount(), found);
        boolean passed = found > 0 && summary.getTestsSucceededCount() == found && summary.getTotalFailureCount() == 0;
        if (passed) {
            out.println(token);
        }
        out.flush();
        Runtime.getRuntime().halt(passed ? 0 : 1);
    }
}
