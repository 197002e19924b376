package dev.millrace.simulator;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.support.Manual;
import dev.millrace.support.Thorough;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class SimulateCommandTest {
    static List<String> examples() throws IOException {
        return Manual.commandsIn("docs/testing.md");
    }

    @ParameterizedTest
    @MethodSource("examples")
    @Thorough
    void theManualsExamplesFailOnlyWithAPlantedBug(String example) {
        assertThat(example).startsWith("bin/simulate ");
        String[] arguments = example.substring("bin/simulate ".length()).split(" ", -1);

        assertThat(SimulateCommand.commandLine().execute(arguments)).isEqualTo(example.contains("--plant") ? 1 : 0);
    }
}
